// returns_int KERNELS: the shortest trip to the device and back.
#include "bench.h"

int main(int argc, char **argv)
{
	int kernels = (int)argument(argc, argv, 1);
	double start = start_clock();

	for (int i = 0; i < kernels; i++) {
		int next = 0;

#pragma omp target map(from : next)
		next = i + 1;
		assert(next == i + 1);
	}
	report("each", start, (size_t)kernels);
	return 0;
}
