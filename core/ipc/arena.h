/* Memory for one decoded message at a time: protobuf-c takes it, and one reset gives it back. */
#ifndef OMR_CORE_IPC_ARENA_H
#define OMR_CORE_IPC_ARENA_H

#include <protobuf-c/protobuf-c.h>

#include "core/util/error.h"

struct omr_arena {
	char *home; /* kept between messages, so that ordinary ones never call malloc */
	size_t home_size;
	char *next;
	size_t left, extra_size;
	struct omr_arena_extent *extents;
};

/* An arena that is all zero works too, with no home. */
bool omr_arena_init(struct omr_arena *arena, size_t home_size, struct omr_error *err);
void omr_arena_free(struct omr_arena *arena);

/* Invalidates the previous message. Gives NULL for malformed bytes. */
void *omr_arena_unpack(struct omr_arena *arena, const ProtobufCMessageDescriptor *type,
		       const void *bytes, size_t size, struct omr_error *err);

#endif
