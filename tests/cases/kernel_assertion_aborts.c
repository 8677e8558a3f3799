// An `assert` in a kernel lets the program go on while it holds, and ends it once it fails.
// expect: abort
// stdout: 1 left
// stdout: 0 left
// stderr: left > 0
// amd: `assert` prints in a kernel
#include <assert.h>
#include <stdio.h>

int main(void)
{
	int left = 2;

	for (int i = 0; i < 3; i++) {
#pragma omp target map(left)
		{
			assert(left > 0);
			left--;
		}
		printf("%d left\n", left);
		fflush(stdout);
	}
	return 0;
}
