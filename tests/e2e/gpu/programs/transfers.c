/* Copies of every kind around kernels. Exits with 0 if all bytes arrive, in order. */
#include <assert.h>
#include <omp.h>
#include <stdint.h>
#include <stdlib.h>

/* The fake drivers play this kernel, and know it by its name. */
static void increment(uint64_t *word)
{
#pragma omp target map(word[0 : 1])
	++*word;
}

static uint64_t pattern(size_t i)
{
	return (i + 1) * 0x9e3779b97f4a7c15u;
}

static void round_trip(size_t count)
{
	uint64_t *words = malloc(count * sizeof(*words));

	for (size_t i = 0; i < count; i++)
		words[i] = pattern(i);
#pragma omp target data map(words[0 : count])
	{
		increment(&words[count - 1]);
		for (size_t i = 0; i < count; i++)
			words[i] = 0;
	}
	for (size_t i = 0; i < count; i++)
		assert(words[i] == pattern(i) + (i == count - 1));
	free(words);
}

/* More steps than the queue is deep, and only the last one waits. */
static void interleave(void)
{
	enum {
		COUNT = 300
	};
	static uint64_t words[COUNT];
	uint64_t *all = words;

#pragma omp target data map(from : all[0 : COUNT])
	for (size_t i = 0; i < COUNT; i++) {
		all[i] = pattern(i);
#pragma omp target update to(all[i : 1])
		increment(&all[i]);
		increment(&all[i]);
	}
	for (size_t i = 0; i < COUNT; i++)
		assert(all[i] == pattern(i) + 2);
}

static void copy_within_device(void)
{
	int device = omp_get_default_device(), host = omp_get_initial_device();
	uint64_t word = 41, *first = omp_target_alloc(8, device),
		 *second = omp_target_alloc(8, device);

	omp_target_memcpy(first, &word, 8, 0, 0, device, host);
	omp_target_memcpy(second, first, 8, 0, 0, device, device);
	word = 0;
	omp_target_memcpy(&word, second, 8, 0, 0, host, device);
	assert(word == 41);
	omp_target_free(first, device);
	omp_target_free(second, device);
}

int main(void)
{
	round_trip(1);
	round_trip(3000017); /* twice around the staging buffers */
	interleave();
	copy_within_device();
}
