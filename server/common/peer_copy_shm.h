/*
 * The memory through which one session's workers pass bytes to each other: an inbox for each
 * device. The broker makes it and never maps it. It is sparse, so an unused inbox costs nothing.
 *
 * Any of those workers may scribble on it. That garbles the session's own copies, but no access
 * leaves the memory.
 */
#ifndef OMR_SERVER_COMMON_PEER_COPY_SHM_H
#define OMR_SERVER_COMMON_PEER_COPY_SHM_H

#include <unistd.h>

#include "core/ipc/shm.h"
#include "proto/constants.h"

enum {
	OMR_PEER_COPY_FD = OMR_SHM_MEMORY + 1, /* where a worker finds it */
	OMR_PEER_COPY_BUFFER_SIZE = 2 << 20,
};

struct omr_peer_copy_buffer {
	/* Its device sleeps on this futex, whether it is sending or receiving. */
	alignas(64) _Atomic uint32_t futex;
	/* The copy that its device has reached, and how many bytes that takes. */
	_Atomic uint64_t copy_id, size;
	/* Counted from the start of that copy. */
	alignas(64) _Atomic uint64_t written;
	alignas(64) _Atomic uint64_t read;
	alignas(64) uint8_t bytes[OMR_PEER_COPY_BUFFER_SIZE];
};

struct omr_peer_copy_shm {
	/* For each channel: its worker has failed or gone, and will take part in no more copies. */
	_Atomic uint8_t aborted[OMR_MAX_DEVICES];
	struct omr_peer_copy_buffer at[];
};

/* For the broker. Gives a descriptor, or -1. */
int omr_peer_copy_shm_create(size_t count, struct omr_error *err);

/* Ends any wait for that channel's worker. */
static inline bool omr_peer_copy_shm_abort(int memory, uint32_t channel)
{
	return channel < OMR_MAX_DEVICES &&
	       pwrite(memory, "\1", 1,
		      (off_t)(offsetof(struct omr_peer_copy_shm, aborted) + channel)) == 1;
}

#endif
