#include "plugins/gpu/pool.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/util/ranges.h"
#include "plugins/gpu/device.h"
#include "plugins/gpu/queue.h"
#include "plugins/gpu/staging.h"

enum {
	SPARE_DIVISOR = 4, /* spares take at most the session's memory divided by this */
	MIN_GRANULARITY = 256,
	MAX_GRANULARITY = 2 << 20, /* a page of device memory */
};

struct pooled_allocation {
	struct omr_range range;
	size_t bin;
	struct pooled_allocation *next; /* the next spare in the same bin */
};

/* The spare allocations of one size. */
struct bin {
	uint64_t size;
	struct pooled_allocation *first;
};

static struct pool {
	uint64_t spare;
	struct omr_ranges allocations; /* both spare and in use */
	OMR_ARRAY(struct bin) bins;
} pool;

/* Rounds a size up so that similar sizes share a bin. This wastes at most an eighth. */
static uint64_t round_size(uint64_t size)
{
	uint64_t granularity = MIN_GRANULARITY;

	while (granularity < MAX_GRANULARITY && granularity * 16 <= size)
		granularity *= 2;
	return omr_align_up(size, granularity);
}

static bool find_bin(uint64_t size, size_t *bin, struct omr_error *err)
{
	for (*bin = 0; *bin < pool.bins.count; ++*bin)
		if (pool.bins.at[*bin].size == size)
			return true;
	return omr_array_push(&pool.bins, (struct bin){.size = size}, err);
}

static struct pooled_allocation *take_spare(struct bin *bin)
{
	struct pooled_allocation *allocation = bin->first;

	if (allocation) {
		bin->first = allocation->next;
		pool.spare -= bin->size;
	}
	return allocation;
}

static void free_allocation(struct pooled_allocation *allocation)
{
	omr_driver_free(allocation->range.begin);
	omr_ranges_remove(&pool.allocations, &allocation->range);
	free(allocation);
}

static bool free_spares(struct omr_error *err)
{
	struct pooled_allocation *allocation;

	if (!omr_queue_drain(err))
		return false;
	for (size_t i = 0; i < pool.bins.count; i++)
		while ((allocation = take_spare(&pool.bins.at[i])))
			free_allocation(allocation);
	return true;
}

bool omr_pool_reclaim(struct omr_error *err)
{
	return err->cause == OMR_ERR_NO_MEMORY && pool.spare && free_spares(err);
}

static bool add_allocation(size_t bin, uint64_t *address, struct omr_error *err)
{
	struct pooled_allocation *allocation = calloc(1, sizeof(*allocation));
	uint64_t size = pool.bins.at[bin].size;

	if (!allocation)
		return omr_fail_memory(err);
	while (!omr_driver_allocate(size, &allocation->range.begin, err)) {
		if (!omr_pool_reclaim(err)) {
			free(allocation);
			return omr_queue_fail(err);
		}
	}
	allocation->range.end = allocation->range.begin + size;
	allocation->bin = bin;
	omr_ranges_insert(&pool.allocations, &allocation->range);
	if (!omr_staging_clear(allocation->range.begin, size, err))
		return false; /* the memory stays unused until the pool is closed */
	*address = allocation->range.begin;
	return true;
}

bool omr_pool_allocate(uint64_t size, uint64_t *address, struct omr_error *err)
{
	struct pooled_allocation *allocation;
	size_t bin;

	if (size > INT64_MAX)
		return omr_fail(err, OMR_ERR_NO_MEMORY, "no device has %" PRIu64 " bytes", size);
	if (!find_bin(round_size(size), &bin, err))
		return false;
	allocation = take_spare(&pool.bins.at[bin]);
	if (!allocation)
		return add_allocation(bin, address, err);
	*address = allocation->range.begin;
	return true;
}

void omr_pool_release(uint64_t address)
{
	struct omr_range *range = omr_ranges_containing(&pool.allocations, address);
	struct pooled_allocation *allocation;
	struct bin *bin;
	uint64_t limit = omr_gpu.settings->memory_limit, memory = omr_gpu.properties.info.memory;

	if (!range)
		return;
	allocation = OMR_CONTAINER(range, struct pooled_allocation, range);
	bin = &pool.bins.at[allocation->bin];
	allocation->next = bin->first;
	bin->first = allocation;
	pool.spare += bin->size;
	if (pool.spare > (limit ? omr_min(limit, memory) : memory) / SPARE_DIVISOR)
		free_spares(NULL); /* the queue keeps a fault for the next call */
}

void omr_pool_close(void)
{
	struct omr_range *range;

	while ((range = omr_ranges_from(&pool.allocations, 0)))
		free_allocation(OMR_CONTAINER(range, struct pooled_allocation, range));
	free(pool.bins.at);
	pool = (struct pool){0};
}
