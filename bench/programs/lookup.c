// lookup BYTES: one kernel reads all over a big table and returns little, as XSBench does.
#include "bench.h"
#include "noise.h"

enum {
	LOOKUPS = 100000
};

int main(int argc, char **argv)
{
	size_t count = argument(argc, argv, 1) / sizeof(uint64_t);
	uint64_t *table = new_noise(1, count), sum = 0;
	double start = start_clock();

#pragma omp target teams distribute parallel for map(to : table[0 : count]) reduction(+ : sum)
	for (size_t i = 0; i < LOOKUPS; i++)
		sum += table[noise(2, i) % count];
	report("each", start, 1);

	for (size_t i = 0; i < LOOKUPS; i++)
		sum -= table[noise(2, i) % count];
	assert(sum == 0);
	free(table);
	return 0;
}
