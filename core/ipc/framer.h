/*
 * An end's side of one channel: frames, and the records that they carry.
 *
 * Any thread may send a frame, and frames stay whole. Records and data have one
 * sender and one receiver at a time. Sending does not nudge the relay unless the
 * ring is filling, so that a request and its data leave together.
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
	 * Sleeps as omr_shm_sleep() does, or fails if there is no point. An end that is sent
	 * notes must take them here: receiving waits for them to be gone.
	 */
	bool (*wait)(struct omr_framer *framer, enum omr_framer_need need, uint32_t seen,
		     struct omr_error *err);
	size_t record_limit; /* on those received, with OMR_ERR_UNSUPPORTED; may be lowered */
	pthread_mutex_t send_lock;
	uint8_t *gathered; /* the data frame being filled */
	struct omr_arena arena;
};

/* The caller sets `channel` and `pause`. A port lasts as long as its process. */
bool omr_framer_open(struct omr_framer *framer, struct omr_error *err);

/* The next frame, if all of it has arrived. Any thread may look; only its receiver may read it. */
bool omr_framer_peek(const struct omr_framer *framer, struct omr_frame *frame);
/* Waits for a frame that is not a note. */
bool omr_framer_next(struct omr_framer *framer, struct omr_frame *frame, struct omr_error *err);
void omr_framer_consume(struct omr_framer *framer, const struct omr_frame *frame);

bool omr_framer_send_frame(struct omr_framer *framer, enum omr_frame_kind kind, const void *bytes,
			   size_t size, struct omr_error *err);
/* A note must fit one frame. */
bool omr_framer_send_message(struct omr_framer *framer, enum omr_frame_kind kind,
			     const ProtobufCMessage *message, struct omr_error *err);
/* The record lasts until the next one. Gives NULL on failure. */
void *omr_framer_receive_record(struct omr_framer *framer, const ProtobufCMessageDescriptor *type,
				struct omr_error *err);

#endif
