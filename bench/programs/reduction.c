// reduction STEPS: every step needs a sum over resident data.
#include "bench.h"

enum {
	CELLS = 256
};

int main(int argc, char **argv)
{
	size_t steps = argument(argc, argv, 1), cells[CELLS] = {0};

#pragma omp target enter data map(to : cells)
	double start = start_clock();

	for (size_t step = 1; step <= steps; step++) {
		size_t sum = 0;

#pragma omp target teams distribute parallel for reduction(+ : sum)
		for (size_t i = 0; i < CELLS; i++)
			sum += ++cells[i];
		assert(sum == step * CELLS);
	}
	report("each", start, steps);
	return 0;
}
