// Incompressible data that either side can make and check. No two words of it are equal.
#ifndef NOISE_H
#define NOISE_H

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>

#pragma omp begin declare target
static inline uint64_t noise(uint64_t seed, uint64_t index)
{
	uint64_t word = seed << 40 | index;

	for (int round = 0; round < 3; round++) {
		word *= 0x9e3779b97f4a7c15; // 2^64 over the golden ratio: odd, so nothing collides
		word ^= word >> 29;
	}
	return word;
}
#pragma omp end declare target

static inline uint64_t *new_noise(uint64_t seed, size_t count)
{
	uint64_t *words = malloc(count * sizeof(*words));

	assert(words);
	for (size_t i = 0; i < count; i++)
		words[i] = noise(seed, i);
	return words;
}

static inline void check_noise(const uint64_t *words, uint64_t seed, size_t count)
{
	for (size_t i = 0; i < count; i++)
		assert(words[i] == noise(seed, i));
}

// Checks the device's copy, and replaces it with the noise of the next seed.
static inline void advance_noise(uint64_t *words, uint64_t seed, size_t count)
{
	size_t wrong = 0;

#pragma omp target teams distribute parallel for map(words[0 : count]) reduction(+ : wrong)
	for (size_t i = 0; i < count; i++) {
		wrong += words[i] != noise(seed, i);
		words[i] = noise(seed + 1, i);
	}
	assert(wrong == 0);
}

#endif
