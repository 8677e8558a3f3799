/*
 * An input that is a series of frames, as on a device's stream, and mutations that keep it one.
 * A harness may give a meaning of its own to the kinds that the protocol lacks.
 */
#ifndef OMR_TESTS_FUZZ_FRAMES_H
#define OMR_TESTS_FUZZ_FRAMES_H

#include <protobuf-c/protobuf-c.h>

#include "core/ipc/frame.h"
#include "tests/fuzz/fuzz.h"

struct fuzz_input {
	const uint8_t *bytes;
	size_t size;
};

/* The last frame may have fewer bytes than its header says. Returns false at the end. */
bool fuzz_take_frame(struct fuzz_input *input, struct omr_frame *frame);
void fuzz_put_header(uint8_t *at, unsigned kind, size_t size);

/* The harness defines this: the message that a frame of that kind holds, or NULL. */
const ProtobufCMessageDescriptor *fuzz_type_of(unsigned kind);

/* messages.c: changes one field, at any depth. Other bytes go to LLVMFuzzerMutate(). */
size_t fuzz_mutate_message(const ProtobufCMessageDescriptor *type, uint8_t *bytes, size_t size,
			   size_t room, unsigned *seed);

#endif
