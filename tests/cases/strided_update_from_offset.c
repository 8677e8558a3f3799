// A strided update that does not start at element 0 moves exactly the elements that it names.
// It has two dimensions because clang 19 drops the step from a section with only one.
// stock: fails
#include <assert.h>

int main(void)
{
	int cells[2][8] = {0};

#pragma omp target data map(to : cells)
	{
#pragma omp target
		for (int i = 0; i < 8; i++)
			cells[1][i] = 10 + i;
#pragma omp target update from(cells[1 : 1][1 : 3 : 2])
	}
	for (int i = 0; i < 8; i++)
		assert(cells[1][i] == (i == 1 || i == 3 || i == 5 ? 10 + i : 0));
	return 0;
}
