/*
 * Device memory, kept for reuse.
 *
 * Drivers allocate slowly, and free only what no queued work uses. A released
 * block can instead be handed out again at once, because its next user comes
 * later in the same queue. Spare blocks go back to the driver when the device
 * is full, and when they grow beyond a limit, since others may share the GPU.
 *
 * A block is cleared when it comes from the driver, which need not have done so.
 * Clearing it on its way back would miss those of a worker that was killed.
 */
#ifndef OMR_PLUGINS_GPU_POOL_H
#define OMR_PLUGINS_GPU_POOL_H

#include "core/util/ranges.h"
#include "plugins/gpu/staging.h"

/* The spare blocks of one size. */
struct omr_pool_bin {
	uint64_t size;
	struct omr_pool_allocation *first;
};

/* Set the first three members and zero the rest. */
struct omr_pool {
	struct omr_queue *queue;
	struct omr_staging *staging;
	uint64_t spare_limit;

	uint64_t spare;
	struct omr_ranges allocations; /* spare or not */
	OMR_ARRAY(struct omr_pool_bin) bins;
};

bool omr_pool_allocate(struct omr_pool *pool, uint64_t size, uint64_t *address,
		       struct omr_error *err);
/* Accepts 0. */
void omr_pool_release(struct omr_pool *pool, uint64_t address);

/* After a failure: if spare blocks may have caused it, frees them and returns true. */
bool omr_pool_reclaim(struct omr_pool *pool, struct omr_error *err);

/* Frees every block. The queue is idle or lost. */
void omr_pool_close(struct omr_pool *pool);

#endif
