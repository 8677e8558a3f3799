#include "plugins/host/kernel_memory.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "core/util/array.h"
#include "core/util/ranges.h"

enum {
	SHARDS = 251,
	ARENA_SHIFT = 26, /* malloc gives each thread addresses in 64 MiB of its own */
};

/* The ranges are split by address, so that kernels' threads seldom share a lock. */
static struct shard {
	alignas(64) pthread_mutex_t lock;
	struct omr_ranges ranges;
} shards[SHARDS];

static struct shard *lock_shard(uint64_t address)
{
	struct shard *shard = &shards[(address >> ARENA_SHIFT) % SHARDS];

	pthread_mutex_lock(&shard->lock);
	return shard;
}

static void drop(struct shard *shard, struct omr_range *range)
{
	omr_ranges_remove(&shard->ranges, range);
	free(range);
}

void omr_kernel_memory_add(uint64_t address, uint64_t size)
{
	struct omr_range *range = address && size ? malloc(sizeof(*range)) : NULL;
	struct shard *shard;

	if (!range)
		return;
	*range = (struct omr_range){.begin = address, .end = address + size};
	shard = lock_shard(address);
	/* What it overlaps was freed by a library, whose calls are not seen. */
	while (!omr_ranges_insert(&shard->ranges, range))
		drop(shard, omr_ranges_from(&shard->ranges, address));
	pthread_mutex_unlock(&shard->lock);
}

void omr_kernel_memory_remove(uint64_t address)
{
	struct shard *shard;
	struct omr_range *range;

	if (!address)
		return;
	shard = lock_shard(address);
	if ((range = omr_ranges_containing(&shard->ranges, address)))
		drop(shard, range);
	pthread_mutex_unlock(&shard->lock);
}

bool omr_kernel_memory_holds(uint64_t address, uint64_t size)
{
	for (size_t i = 0; i < SHARDS; i++) {
		const struct omr_range *range = omr_ranges_containing(&shards[i].ranges, address);

		if (range && size <= range->end - address)
			return true;
	}
	return false;
}

/* Every allocator's function takes at most four words, and returns at most one. */
typedef uint64_t allocator_function(uint64_t a, uint64_t b, uint64_t c, uint64_t d);

/* Lists each function, with the address that it frees and the size that it allocates. */
/* clang-format off */
#define FUNCTIONS(X) \
	X(malloc, 0, a) X(calloc, 0, a * b) X(realloc, a, b) X(aligned_alloc, 0, b) X(free, a, 0) \
	X(omp_alloc, 0, a) X(omp_calloc, 0, a * b) X(omp_realloc, a, b) X(omp_free, a, 0) \
	X(omp_aligned_alloc, 0, b) X(omp_aligned_calloc, 0, b * c) \
	X(_Znwm, 0, a) X(_Znam, 0, a) \
	X(_ZdlPv, a, 0) X(_ZdaPv, a, 0) X(_ZdlPvm, a, 0) X(_ZdaPvm, a, 0)
/* clang-format on */

#define DEFINE(name, freed, size)                                                    \
	static allocator_function *real_##name;                                      \
	static uint64_t watch_##name(uint64_t a, uint64_t b, uint64_t c, uint64_t d) \
	{                                                                            \
		uint64_t address;                                                    \
                                                                                     \
		omr_kernel_memory_remove(freed);                                     \
		address = real_##name(a, b, c, d);                                   \
		omr_kernel_memory_add(address, size);                                \
		return address;                                                      \
	}

FUNCTIONS(DEFINE)

static allocator_function *real_posix_memalign;

static uint64_t watch_posix_memalign(uint64_t out, uint64_t alignment, uint64_t size,
				     uint64_t unused)
{
	uint32_t error = (uint32_t)real_posix_memalign(out, alignment, size, unused);

	if (!error)
		omr_kernel_memory_add(*(const uint64_t *)out, size);
	return error;
}

#define ROW(name, freed, size) {#name, watch_##name, &real_##name},

static const struct {
	const char *name;
	allocator_function *watch, **real;
} functions[] = {FUNCTIONS(ROW) ROW(posix_memalign, , )};

void *omr_kernel_memory_wrap(const char *name, void *real)
{
	for (size_t i = 0; i < OMR_LENGTH(functions); i++) {
		if (strcmp(functions[i].name, name) != 0)
			continue;
		if (!*functions[i].real)
			*functions[i].real = (allocator_function *)real;
		/* Two images may use different C++ libraries, and a wrapper can call only one. */
		return (void *)*functions[i].real == real ? (void *)functions[i].watch : NULL;
	}
	return NULL;
}
