/*
 * The pool of device memory: it keeps released allocations as spares, for reuse.
 *
 * Drivers allocate slowly, and free only what no queued work uses. A spare can be handed out again
 * at once, because its next user comes later in the same queue. Spares go back to the driver when
 * the device is full, and when they grow beyond a limit, since others may share the GPU.
 *
 * Memory is cleared when it comes from the driver, which need not have done so. Clearing it on its
 * way back would miss the memory of a worker that was killed.
 */
#ifndef OMR_PLUGINS_GPU_POOL_H
#define OMR_PLUGINS_GPU_POOL_H

#include "core/util/ranges.h"
#include "plugins/gpu/staging.h"

/* The spare allocations of one size. */
struct omr_pool_bin {
	uint64_t size;
	struct omr_pool_allocation *first;
};

/* To initialise a pool, set the first three members and zero the rest. */
struct omr_pool {
	struct omr_queue *queue;
	struct omr_staging *staging;
	uint64_t spare_limit;

	uint64_t spare;
	struct omr_ranges allocations; /* both spare and in use */
	OMR_ARRAY(struct omr_pool_bin) bins;
};

bool omr_pool_allocate(struct omr_pool *pool, uint64_t size, uint64_t *address,
		       struct omr_error *err);
/* Makes an allocation a spare. Does nothing if `address` is 0. */
void omr_pool_release(struct omr_pool *pool, uint64_t address);

/* If `err` is a lack of memory and there are spares, frees them and returns true: try again. */
bool omr_pool_reclaim(struct omr_pool *pool, struct omr_error *err);

/* Frees every allocation. The queue must be idle or lost. */
void omr_pool_close(struct omr_pool *pool);

#endif
