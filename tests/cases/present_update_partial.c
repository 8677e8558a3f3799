// Updating a partly mapped section moves nothing; with `present` it ends the program at once.
// expect: abort
// stdout: device kept 7
// stderr: 'present' motion modifier
#include <stdio.h>

int main(void)
{
	int cells[16] = {7}, seen = 0;
#pragma omp target enter data map(to : cells[0 : 6])
	cells[0] = 8;
#pragma omp target update to(cells[0 : 16])
#pragma omp target map(alloc : cells[0 : 6]) map(from : seen)
	seen = cells[0];
	printf("device kept %d\n", seen);
	fflush(stdout);
#pragma omp target update to(present : cells[0 : 16])
	return 0;
}
