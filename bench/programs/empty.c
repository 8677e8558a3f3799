// empty KERNELS: the cost of a launch alone, with the wait for the last one.
#include "bench.h"

int main(int argc, char **argv)
{
	size_t kernels = argument(argc, argv, 1);
	double start = start_clock();

	for (size_t i = 0; i < kernels; i++) {
#pragma omp target
		{
		}
	}
	report("each", start, kernels);
	return 0;
}
