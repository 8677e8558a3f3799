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

#include "plugins/backend.h"

bool omr_pool_allocate(uint64_t size, uint64_t *address, struct omr_error *err);
/* Returns device memory to the pool, as a spare for reuse. Does nothing if `address` is 0. */
void omr_pool_release(uint64_t address);

/* If `err` is a lack of memory and there are spares, frees them and returns true: try again. */
bool omr_pool_reclaim(struct omr_error *err);

/* Frees every allocation. The queue must be idle or lost. */
void omr_pool_close(void);

#endif
