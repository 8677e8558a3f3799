// temporaries STEPS: each step allocates a temporary, uses it in two kernels, and frees it.
#include "bench.h"

enum {
	CELLS = 1 << 12
};

int main(int argc, char **argv)
{
	size_t steps = argument(argc, argv, 1);
	static size_t field[CELLS];

#pragma omp target data map(tofrom : field)
	for (size_t step = 0; step < steps; step++) {
		size_t *next = omp_target_alloc(sizeof(field), 0);

		assert(next);
#pragma omp target teams distribute parallel for is_device_ptr(next)
		for (size_t i = 0; i < CELLS; i++)
			next[i] = field[i] + 1;
#pragma omp target teams distribute parallel for is_device_ptr(next)
		for (size_t i = 0; i < CELLS; i++)
			field[i] = next[i];
		omp_target_free(next, 0);
	}
	assert(field[0] == steps && field[CELLS - 1] == steps);
	return 0;
}
