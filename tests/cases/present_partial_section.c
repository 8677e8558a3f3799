// A section that is only partly mapped is not present, and the diagnostic names the modifier.
// expect: abort
// stdout: mapped
// stderr: 'present' map type modifier
#include <stdio.h>

int main(void)
{
	int cells[64] = {0};
#pragma omp target data map(alloc : cells[0 : 4])
	{
		puts("mapped");
		fflush(stdout);
#pragma omp target map(present, tofrom : cells[0 : 64])
		cells[0] = 1;
	}
	return 0;
}
