/*
 * A framer reads and writes the frames of one channel, on the application side of the shm. It also
 * joins and splits the records (Request and Reply messages) that the frames carry.
 *
 * Any thread may send a frame, and frames stay whole. Records and data have one sender and one
 * receiver at a time. Sending does not wake the relay unless the ring is filling, so that a request
 * and its data leave together.
 */
#ifndef OMR_CORE_IPC_FRAMER_H
#define OMR_CORE_IPC_FRAMER_H

#include <pthread.h>

#include "core/ipc/arena.h"
#include "core/ipc/frame.h"
#include "core/ipc/shm.h"

enum omr_framer_need {
	OMR_FRAMER_NEED_INPUT,
	OMR_FRAMER_NEED_ROOM
};

struct omr_framer {
	struct omr_channel *channel;
	/*
	 * Sleeps as omr_shm_sleep() does, or fails if the need can never be met. A process that
	 * receives event frames must consume them here, because omr_framer_next() does not.
	 */
	bool (*wait)(struct omr_framer *framer, enum omr_framer_need need, uint32_t seen,
		     struct omr_error *err);
	size_t record_limit; /* a longer received record fails with OMR_ERR_UNSUPPORTED */
	pthread_mutex_t send_lock;
	uint8_t *gathered; /* the data frame being filled */
	struct omr_arena arena;
};

/*
 * Allocates the buffers, which last as long as the process. The caller sets `channel` and `wait`
 * before this call, and may lower `record_limit` after it.
 */
bool omr_framer_open(struct omr_framer *framer, struct omr_error *err);

/* Gets the next frame if complete. Any thread may call this; only the receiver may read `bytes`. */
bool omr_framer_peek(const struct omr_framer *framer, struct omr_frame *frame);
/* Waits until the next frame has arrived and is not an event. Does not consume the frame. */
bool omr_framer_next(struct omr_framer *framer, struct omr_frame *frame, struct omr_error *err);
/* Removes the next frame from the ring, which invalidates its bytes. */
void omr_framer_consume(struct omr_framer *framer, const struct omr_frame *frame);

/* Sends at most OMR_MAX_FRAME bytes as one frame. Waits if the ring is full. */
bool omr_framer_send_frame(struct omr_framer *framer, enum omr_frame_kind kind, const void *bytes,
			   size_t size, struct omr_error *err);
/* Sends a block frame, as omr_framer_send_frame() does. */
bool omr_framer_send_block(struct omr_framer *framer, struct omr_hash hash, const void *block,
			   size_t size, struct omr_error *err);
/* Encodes and sends a message. A long record goes in parts; an event must fit one frame. */
bool omr_framer_send_message(struct omr_framer *framer, enum omr_frame_kind kind,
			     const ProtobufCMessage *message, struct omr_error *err);
/* Does the same without measuring the message. It must fit in `bound`, and that in one frame. */
bool omr_framer_send_bounded(struct omr_framer *framer, enum omr_frame_kind kind,
			     const ProtobufCMessage *message, size_t bound, struct omr_error *err);
/* Waits for a record and decodes it. It lasts until the next call. Returns NULL on failure. */
void *omr_framer_receive_record(struct omr_framer *framer, const ProtobufCMessageDescriptor *type,
				struct omr_error *err);

#endif
