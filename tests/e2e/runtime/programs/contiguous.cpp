// Contiguous updates whose text resembles that of a strided or a partial one.
#include <cassert>

template <int N> struct Grid {
	static const int size = N;
};

int main()
{
	int cells[8][4] = {};
	Grid<4> grid;

#pragma omp target enter data map(to : cells)
#pragma omp target
	for (int row = 0; row < 8; row++)
		cells[row][3] = row + 1;
#pragma omp target update from(cells[0 : Grid<2>::size])
	assert(cells[1][3] == 2 && cells[2][3] == 0);
#pragma omp target update from(cells[0 : decltype(grid)::size])
	assert(cells[3][3] == 4 && cells[4][3] == 0);
#pragma omp target update from(cells[4 : 2]) depend(in : cells[0 : 2][1 : 1])
	assert(cells[5][3] == 6 && cells[6][3] == 0);
}
