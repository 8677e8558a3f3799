// A strided update that does not start at element 0 moves exactly the elements that it names.
// stock: fails
#include <assert.h>

int main(void)
{
	int cells[8] = {0};

#pragma omp target data map(to : cells)
	{
#pragma omp target
		for (int i = 0; i < 8; i++)
			cells[i] = 10 + i;
#pragma omp target update from(cells[1 : 3 : 2])
	}
	for (int i = 0; i < 8; i++)
		assert(cells[i] == (i == 1 || i == 3 || i == 5 ? 10 + i : 0));
	return 0;
}
