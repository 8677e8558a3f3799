// An implicit map of an array that is partly present stands for just that part.
#include <assert.h>

int main(void)
{
	int cells[32] = {0};

#pragma omp target data map(tofrom : cells[8 : 4])
	{
		cells[9] = -1;
#pragma omp target
		cells[9] += 7;
		assert(cells[9] == -1);
	}
	assert(cells[9] == 7);
	return 0;
}
