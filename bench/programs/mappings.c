// mappings LIVE ROUNDS: among LIVE mappings, each round adds one, uses it with another, and drops
// it.
#include "bench.h"
#include "noise.h"

enum {
	CONSTRUCTS_A_ROUND = 3
};

int main(int argc, char **argv)
{
	size_t live = argument(argc, argv, 1), rounds = argument(argc, argv, 2);
	uint64_t *words = new_noise(1, 2 * live), sum = 0, expected = 0;

	// The even words stay mapped, and the odd ones come and go between them.
	for (size_t i = 0; i < live; i++) {
#pragma omp target enter data map(to : words[2 * i : 1])
	}
#pragma omp target enter data map(to : sum)
	double start = start_clock();

	for (size_t round = 0; round < rounds; round++) {
		uint64_t *staying = &words[2 * (noise(2, round) % live)];
		uint64_t *passing = &words[2 * (noise(3, round) % live) + 1];

#pragma omp target enter data map(to : passing[0 : 1])
#pragma omp target map(alloc : sum, staying[0 : 1], passing[0 : 1])
		sum += *staying ^ *passing;
#pragma omp target exit data map(release : passing[0 : 1])
		expected += *staying ^ *passing;
	}
	report("each", start, rounds * CONSTRUCTS_A_ROUND);

#pragma omp target exit data map(from : sum)
	assert(sum == expected);
	free(words);
	return 0;
}
