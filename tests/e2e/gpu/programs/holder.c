/* Uses the GPU, and keeps it until standard input ends. */
#include <stdio.h>

int main(void)
{
	long cell = 0;

#pragma omp target map(cell)
	cell++;
	puts("paused");
	fflush(stdout);
	getchar();
	return 0;
}
