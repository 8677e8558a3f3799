// In a kernel that alternates serial code with parallel regions, the serial code runs once for each
// team, and the parallel regions see what it wrote.
#include <assert.h>

enum {
	ROWS = 8,
	COLUMNS = 200
};

/* The optimiser cannot see into a weak function, which keeps a GPU's kernel in generic mode. */
__attribute__((weak)) int first_cell(int row)
{
	return 1000 * row;
}

int main(void)
{
	int cells[ROWS][COLUMNS], visits[ROWS] = {0};
	long sums[ROWS];

#pragma omp target teams distribute num_teams(4) map(from : cells, sums) map(visits)
	for (int row = 0; row < ROWS; row++) {
		int base = first_cell(row) + visits[row]++;
		long sum = 0;

#pragma omp parallel for
		for (int column = 0; column < COLUMNS; column++)
			cells[row][column] = base + column;
		visits[row]++;
#pragma omp parallel for reduction(+ : sum)
		for (int column = 0; column < COLUMNS; column++)
			sum += cells[row][column];
		sums[row] = sum;
	}
	for (int row = 0; row < ROWS; row++)
		assert(visits[row] == 2 &&
		       sums[row] == 1000L * row * COLUMNS + COLUMNS * (COLUMNS - 1) / 2);
	return 0;
}
