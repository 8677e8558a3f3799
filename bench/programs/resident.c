// resident KERNELS: kernels on data that stays on the device.
#include "bench.h"

enum {
	CELLS = 256
};

int main(int argc, char **argv)
{
	size_t kernels = argument(argc, argv, 1), cells[CELLS] = {0};

#pragma omp target data map(tofrom : cells)
	for (size_t done = 0; done < kernels; done++) {
#pragma omp target teams distribute parallel for
		for (size_t i = 0; i < CELLS; i++) {
#ifdef ASSERT_IN_KERNEL
			assert(cells[i] == done * i);
#endif
			cells[i] += i;
		}
	}
	for (size_t i = 0; i < CELLS; i++)
		assert(cells[i] == kernels * i);
	return 0;
}
