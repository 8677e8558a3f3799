// remap BYTES ROUNDS: maps an array to and fro, and each kernel rewrites another hundredth of it.
#include "bench.h"
#include "noise.h"

int main(int argc, char **argv)
{
	size_t count = argument(argc, argv, 1) / sizeof(uint64_t), part = count / 100;
	size_t rounds = argument(argc, argv, 2), stride = count / rounds;
	uint64_t *words = new_noise(1, count);

	assert(part <= stride);
	for (size_t round = 0; round < rounds; round++) {
#pragma omp target teams distribute parallel for map(tofrom : words[0 : count])
		for (size_t i = round * stride; i < round * stride + part; i++)
			words[i] ^= noise(2, i);
	}
	for (size_t i = 0; i < count; i++) {
		int changed = i / stride < rounds && i % stride < part;

		assert(words[i] == (noise(1, i) ^ (changed ? noise(2, i) : 0)));
	}
	free(words);
	return 0;
}
