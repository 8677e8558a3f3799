// timers KERNELS: times each of its kernels, which take 5 ms.
#include "bench.h"

int main(int argc, char **argv)
{
	size_t kernels = argument(argc, argv, 1);
	static size_t done[1];
	double sum = 0;

#pragma omp target data map(tofrom : done)
	for (size_t i = 0; i < kernels; i++) {
		double start = omp_get_wtime();

#pragma omp target
		{
			for (double end = omp_get_wtime() + 0.005; omp_get_wtime() < end;)
				continue;
			done[0]++;
		}
		sum += omp_get_wtime() - start;
	}
	assert(done[0] == kernels);
	printf("timers %g\n", sum);
	return 0;
}
