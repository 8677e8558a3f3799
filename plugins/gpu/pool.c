#include "plugins/gpu/pool.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
	MIN_GRANULARITY = 256,
	MAX_GRANULARITY = 2 << 20, /* a page of device memory */
};

struct omr_pool_allocation {
	struct omr_range range;
	size_t bin;
	struct omr_pool_allocation *next; /* the next spare in the same bin */
};

/* Rounds a size up so that similar sizes share a bin. This wastes at most an eighth. */
static uint64_t round_size(uint64_t size)
{
	uint64_t granularity = MIN_GRANULARITY;

	while (granularity < MAX_GRANULARITY && granularity * 16 <= size)
		granularity *= 2;
	return omr_align_up(size, granularity);
}

static bool find_bin(struct omr_pool *pool, uint64_t size, size_t *bin, struct omr_error *err)
{
	for (*bin = 0; *bin < pool->bins.count; ++*bin)
		if (pool->bins.at[*bin].size == size)
			return true;
	return omr_array_push(&pool->bins, (struct omr_pool_bin){.size = size}, err);
}

static struct omr_pool_allocation *take_spare(struct omr_pool *pool, struct omr_pool_bin *bin)
{
	struct omr_pool_allocation *allocation = bin->first;

	if (allocation) {
		bin->first = allocation->next;
		pool->spare -= bin->size;
	}
	return allocation;
}

static void free_allocation(struct omr_pool *pool, struct omr_pool_allocation *allocation)
{
	omr_driver_free(pool->queue->driver, allocation->range.begin);
	omr_ranges_remove(&pool->allocations, &allocation->range);
	free(allocation);
}

static bool free_spares(struct omr_pool *pool, struct omr_error *err)
{
	struct omr_pool_allocation *allocation;

	if (!omr_queue_drain(pool->queue, err))
		return false;
	for (size_t i = 0; i < pool->bins.count; i++)
		while ((allocation = take_spare(pool, &pool->bins.at[i])))
			free_allocation(pool, allocation);
	return true;
}

bool omr_pool_reclaim(struct omr_pool *pool, struct omr_error *err)
{
	return err->cause == OMR_ERR_NO_MEMORY && pool->spare && free_spares(pool, err);
}

static bool add_allocation(struct omr_pool *pool, size_t bin, uint64_t *address,
			   struct omr_error *err)
{
	struct omr_pool_allocation *allocation = calloc(1, sizeof(*allocation));
	uint64_t size = pool->bins.at[bin].size;

	if (!allocation)
		return omr_fail_memory(err);
	while (!omr_driver_allocate(pool->queue->driver, size, &allocation->range.begin, err)) {
		if (!omr_pool_reclaim(pool, err)) {
			free(allocation);
			return omr_queue_fail(pool->queue, err);
		}
	}
	allocation->range.end = allocation->range.begin + size;
	allocation->bin = bin;
	omr_ranges_insert(&pool->allocations, &allocation->range);
	if (!omr_staging_clear(pool->staging, allocation->range.begin, size, err))
		return false; /* the memory stays unused until the pool is closed */
	*address = allocation->range.begin;
	return true;
}

bool omr_pool_allocate(struct omr_pool *pool, uint64_t size, uint64_t *address,
		       struct omr_error *err)
{
	struct omr_pool_allocation *allocation;
	size_t bin;

	if (size > INT64_MAX)
		return omr_fail(err, OMR_ERR_NO_MEMORY, "no device has %" PRIu64 " bytes", size);
	if (!find_bin(pool, round_size(size), &bin, err))
		return false;
	allocation = take_spare(pool, &pool->bins.at[bin]);
	if (!allocation)
		return add_allocation(pool, bin, address, err);
	*address = allocation->range.begin;
	return true;
}

void omr_pool_release(struct omr_pool *pool, uint64_t address)
{
	struct omr_range *range = omr_ranges_containing(&pool->allocations, address);
	struct omr_pool_allocation *allocation;
	struct omr_pool_bin *bin;
	struct omr_error fault; /* the queue keeps it for the next call */

	if (!range)
		return;
	allocation = OMR_CONTAINER(range, struct omr_pool_allocation, range);
	bin = &pool->bins.at[allocation->bin];
	allocation->next = bin->first;
	bin->first = allocation;
	pool->spare += bin->size;
	if (pool->spare > pool->spare_limit)
		free_spares(pool, &fault);
}

void omr_pool_close(struct omr_pool *pool)
{
	struct omr_range *range;

	while ((range = omr_ranges_from(&pool->allocations, 0)))
		free_allocation(pool, OMR_CONTAINER(range, struct omr_pool_allocation, range));
	free(pool->bins.at);
}
