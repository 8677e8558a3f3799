/*
 * A ring is a queue of bytes in shared memory, with one writer and one reader at a time. The other
 * process may corrupt the counters: that garbles the bytes, but no access leaves the ring.
 */
#ifndef OMR_CORE_IPC_RING_H
#define OMR_CORE_IPC_RING_H

#include <stdalign.h>
#include <stdatomic.h>

#include "core/util/array.h"

enum {
	OMR_RING_SIZE = 4 << 20
};

struct omr_ring_state {
	alignas(64) _Atomic uint64_t written;
	alignas(64) _Atomic uint64_t read;
	atomic_bool has_backlog; /* the relay has more bytes for this ring than fit */
};

struct omr_ring {
	struct omr_ring_state *state;
	uint8_t *bytes; /* mapped twice in a row, so that no run of bytes wraps */
};

/* Returns how many contiguous bytes can be read, and their start unless `bytes` is NULL. */
static inline size_t omr_ring_readable(const struct omr_ring *ring, const uint8_t **bytes)
{
	uint64_t read = ring->state->read;

	if (bytes)
		*bytes = ring->bytes + read % OMR_RING_SIZE;
	return omr_min(ring->state->written - read, OMR_RING_SIZE);
}

/* Returns how many contiguous bytes can be written, and their start unless `bytes` is NULL. */
static inline size_t omr_ring_writable(const struct omr_ring *ring, uint8_t **bytes)
{
	uint64_t written = ring->state->written;

	if (bytes)
		*bytes = ring->bytes + written % OMR_RING_SIZE;
	return OMR_RING_SIZE - omr_min(written - ring->state->read, OMR_RING_SIZE);
}

static inline void omr_ring_consume(struct omr_ring *ring, size_t size)
{
	ring->state->read += size;
}

static inline void omr_ring_publish(struct omr_ring *ring, size_t size)
{
	ring->state->written += size;
}

#endif
