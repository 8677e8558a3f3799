// resident_nowait KERNELS: a chain of deferred kernels, whose result shows their order.
#include "bench.h"

int main(int argc, char **argv)
{
	size_t kernels = argument(argc, argv, 1), in_order = 0;

#pragma omp target data map(tofrom : in_order)
	{
		for (size_t i = 0; i < kernels; i++) {
#pragma omp target map(tofrom : in_order) depend(inout : in_order) nowait
			in_order += in_order == i;
		}
#pragma omp taskwait
	}
	assert(in_order == kernels);
	return 0;
}
