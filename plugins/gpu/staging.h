/*
 * Copies between ordinary memory and the device, through pinned buffers.
 *
 * A write returns once its bytes are in a buffer, and a read fetches ahead, so
 * the device copies while the worker is busy with the network.
 */
#ifndef OMR_PLUGINS_GPU_STAGING_H
#define OMR_PLUGINS_GPU_STAGING_H

#include "plugins/gpu/queue.h"

enum {
	OMR_STAGING_BUFFER_SIZE = 1 << 20,
	OMR_UPLOAD_BUFFERS = 8,
	OMR_DOWNLOAD_BUFFERS = 2,
};

struct omr_staging_buffer {
	char *bytes;
	size_t used;
	uint64_t step;	  /* the last step that uses the buffer */
	uint64_t address; /* for a download: the device address of bytes[0] */
};

struct omr_staging {
	struct omr_queue *queue;
	void *memory;
	struct omr_staging_buffer uploads[OMR_UPLOAD_BUFFERS], downloads[OMR_DOWNLOAD_BUFFERS];
	size_t upload, download; /* the indices of the buffers in use */
	uint64_t last_fetch;	 /* the last download's step; a later one makes them stale */
};

bool omr_staging_open(struct omr_staging *staging, struct omr_queue *queue, struct omr_error *err);
/* Frees the buffers. The queue must be idle or lost. */
void omr_staging_close(struct omr_staging *staging);

/* These implement `write` and `read` of plugins/backend.h. */
bool omr_staging_write(struct omr_staging *staging, uint64_t to, const void *from, size_t size,
		       struct omr_error *err);
bool omr_staging_read(struct omr_staging *staging, void *to, uint64_t from, size_t size,
		      uint64_t following, struct omr_error *err);
/* Queues the zeroing of device memory. */
bool omr_staging_clear(struct omr_staging *staging, uint64_t to, uint64_t size,
		       struct omr_error *err);
/* Discards what was fetched ahead. Call it before device memory changes outside the queue. */
void omr_staging_invalidate(struct omr_staging *staging);

#endif
