/* An arena owns the memory of one decoded protobuf message, until it decodes the next one. */
#ifndef OMR_CORE_IPC_ARENA_H
#define OMR_CORE_IPC_ARENA_H

#include <protobuf-c/protobuf-c.h>

#include "core/util/error.h"

struct omr_arena {
	char *buffer; /* a buffer kept between messages, so that ordinary ones never call malloc */
	size_t buffer_size;
	char *next;
	size_t left, extra_size; /* bytes free at `next`; bytes in `extents` */
	struct omr_arena_extent *extents;
};

/* Allocates the buffer that is kept between messages. A zeroed arena works too, without one. */
bool omr_arena_init(struct omr_arena *arena, size_t buffer_size, struct omr_error *err);
void omr_arena_free(struct omr_arena *arena);

/* Decodes a message and frees the previous one. Returns NULL if the bytes are malformed. */
void *omr_arena_unpack(struct omr_arena *arena, const ProtobufCMessageDescriptor *type,
		       const void *bytes, size_t size, struct omr_error *err);

#endif
