// queued KERNELS: launches empty kernels between two pauses, at which the driver reads CPU times.
#include "bench.h"

static void launch(size_t kernels)
{
	for (size_t i = 0; i < kernels; i++) {
#pragma omp target
		{
		}
	}
	omp_get_wtime(); // waits for them
	stay();
}

int main(int argc, char **argv)
{
	launch(1);
	launch(argument(argc, argv, 1));
	return 0;
}
