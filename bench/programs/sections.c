// sections COUNT: maps, updates and releases that many rows of an aligned array, one by one. It
// then stays until standard input ends.
#include "bench.h"

enum {
	ROW = 8 // words
};

int main(int argc, char **argv)
{
	size_t count = argument(argc, argv, 1);
	uint64_t *words = aligned_alloc(1 << 16, count * ROW * sizeof(*words));

	assert(words);
	for (size_t i = 0; i < count * ROW; i++)
		words[i] = i;
	for (size_t row = 0; row < count; row++) {
#pragma omp target enter data map(to : words[row * ROW : ROW])
	}
	for (size_t row = 0; row < count; row++) {
#pragma omp target update to(words[row * ROW : ROW])
	}
	words[count * ROW - 1] = 0;
#pragma omp target update from(words[count * ROW - 1 : 1])
	assert(words[count * ROW - 1] == count * ROW - 1);
	for (size_t row = 0; row < count; row++) {
#pragma omp target exit data map(release : words[row * ROW : ROW])
	}
	free(words);
	start_clock();
	stay();
	return 0;
}
