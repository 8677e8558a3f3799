// Pauses between two kernels, each of which the driver compiles at its first launch.
#include "check.h"

int main(void)
{
	int first = 0, second = 0;

#pragma omp target map(from : first)
	first = 1;
	puts("paused");
	fflush(stdout);
	getchar();
#pragma omp target map(from : second)
	second = 2;
	CHECK(first == 1 && second == 2);
	puts("correct");
}
