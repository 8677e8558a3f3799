/* In place of core/ipc/arena.c: a block for each part of a message, so that ASan guards each. */
#include "core/ipc/arena.h"

bool omr_arena_init(struct omr_arena *arena, size_t home_size, struct omr_error *err)
{
	(void)home_size, (void)err;
	*arena = (struct omr_arena){0};
	return true;
}

void omr_arena_free(struct omr_arena *arena)
{
	protobuf_c_message_free_unpacked((ProtobufCMessage *)arena->buffer, NULL);
	arena->buffer = NULL;
}

void *omr_arena_unpack(struct omr_arena *arena, const ProtobufCMessageDescriptor *type,
		       const void *bytes, size_t size, struct omr_error *err)
{
	omr_arena_free(arena);
	arena->buffer = (char *)protobuf_c_message_unpack(type, NULL, size, bytes);
	if (!arena->buffer)
		omr_error_set(err, OMR_ERR_INVALID, "a %s is malformed", type->short_name);
	return arena->buffer;
}
