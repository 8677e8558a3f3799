// timers KERNELS: times each of its kernels, which take 5 ms and also time themselves.
#include "bench.h"

int main(int argc, char **argv)
{
	size_t kernels = argument(argc, argv, 1);
	static double on_device[1];
	double sum = 0;

#pragma omp target data map(tofrom : on_device)
	for (size_t i = 0; i < kernels; i++) {
		double start = omp_get_wtime();

#pragma omp target
		{
			double began = omp_get_wtime(), taken;

			while ((taken = omp_get_wtime() - began) < 0.005)
				continue;
			on_device[0] += taken;
		}
		sum += omp_get_wtime() - start;
	}
	printf("timers %g\nkernels %g\n", sum, on_device[0]);
	return 0;
}
