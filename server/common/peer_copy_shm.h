/*
 * Defines the shared memory for peer copies between one session's workers: a buffer for each
 * device. The broker creates the memory and never maps it. An unused buffer takes no pages.
 *
 * Any of the workers can overwrite the memory. That corrupts the session's own copies, but causes
 * no access outside the memory.
 */
#ifndef OMR_SERVER_COMMON_PEER_COPY_SHM_H
#define OMR_SERVER_COMMON_PEER_COPY_SHM_H

#include <unistd.h>

#include "core/ipc/shm.h"
#include "proto/constants.h"

enum {
	OMR_PEER_COPY_FD = OMR_SHM_MEMORY + 1, /* the memory's descriptor in a worker */
	OMR_PEER_COPY_BUFFER_SIZE = 2 << 20,
};

struct omr_peer_copy_buffer {
	/* The buffer's device waits on this futex, whether it is sending or receiving. */
	alignas(64) _Atomic uint32_t futex;
	/* The receiver publishes here the copy that it has reached, and that copy's size. */
	_Atomic uint64_t copy_id, size;
	/* `written` and `read` count bytes from the start of the current copy. */
	alignas(64) _Atomic uint64_t written;
	alignas(64) _Atomic uint64_t read;
	alignas(64) uint8_t bytes[OMR_PEER_COPY_BUFFER_SIZE];
};

struct omr_peer_copy_shm {
	/* A channel's flag is set once its worker has failed or exited, and will copy no more. */
	_Atomic uint8_t aborted[OMR_MAX_DEVICES];
	struct omr_peer_copy_buffer at[];
};

/* Creates the memory for `count` devices. Returns its descriptor, or -1. */
int omr_peer_copy_shm_create(size_t count, struct omr_error *err);

/* Sets the channel's `aborted` flag, which ends other workers' waits for that channel. */
static inline bool omr_peer_copy_shm_abort(int memory, uint32_t channel)
{
	return channel < OMR_MAX_DEVICES &&
	       pwrite(memory, "\1", 1,
		      (off_t)(offsetof(struct omr_peer_copy_shm, aborted) + channel)) == 1;
}

#endif
