/* The relay's part, played on the end's own thread whenever the end would sleep. */
#ifndef OMR_TESTS_FUZZ_RELAY_H
#define OMR_TESTS_FUZZ_RELAY_H

#include "core/ipc/shm.h"
#include "tests/fuzz/frames.h"

/* The one shm, emptied. Its size is fixed. Call it outside a process, which would free it. */
const struct omr_shm *fuzz_fresh_pipe(size_t channels);

void fuzz_send_frame(struct omr_channel *channel, const struct omr_frame *frame);
/*
 * Sends a frame from fuzz_take_frame(). A record gets `id` unless it has one, so that inputs stay
 * sound when frames come and go.
 */
void fuzz_send_input(struct omr_channel *channel, const struct omr_frame *frame, uint64_t id);
/* Takes the next frame that the end has written, which must be whole and of a known kind. */
bool fuzz_receive_frame(struct omr_channel *channel, struct omr_frame *frame);

#endif
