/*
 * Copies between ordinary memory and the device, through pinned buffers.
 *
 * A write returns once its bytes are in a buffer, and a read fetches ahead, so
 * the device copies while the worker is busy with the network.
 */
#ifndef OMR_PLUGINS_GPU_STAGING_H
#define OMR_PLUGINS_GPU_STAGING_H

#include "plugins/backend.h"

bool omr_staging_open(struct omr_error *err);
/* Frees the pinned buffers that copies pass through. The queue must be idle or lost. */
void omr_staging_close(void);

/* These implement `write`, `read` and `view` of plugins/backend.h. */
bool omr_staging_write(uint64_t to, const void *from, size_t size, struct omr_error *err);
bool omr_staging_read(void *to, uint64_t from, size_t size, uint64_t following,
		      struct omr_error *err);
const void *omr_staging_view(uint64_t from, size_t size, uint64_t following);
/* Queues the zeroing of device memory. */
bool omr_staging_clear(uint64_t to, uint64_t size, struct omr_error *err);
/* Discards what was fetched ahead. Call it before device memory changes outside the queue. */
void omr_staging_invalidate(void);

#endif
