#include "core/ipc/arena.h"

#include <stdalign.h>
#include <stdlib.h>

#include "core/util/array.h"

enum {
	EXTENT_SIZE = 256 << 10,
	MAX_EXTRA_SIZE = 1 << 30, /* two encoded bytes can decode to a hundred */
};

struct omr_arena_extent {
	struct omr_arena_extent *next;
	alignas(max_align_t) char bytes[];
};

static void reset(struct omr_arena *arena)
{
	for (struct omr_arena_extent *extent; (extent = arena->extents); free(extent))
		arena->extents = extent->next;
	arena->next = arena->buffer;
	arena->left = arena->buffer_size;
	arena->extra_size = 0;
}

bool omr_arena_init(struct omr_arena *arena, size_t buffer_size, struct omr_error *err)
{
	*arena = (struct omr_arena){.buffer = malloc(buffer_size), .buffer_size = buffer_size};
	return arena->buffer || omr_fail_memory(err);
}

void omr_arena_free(struct omr_arena *arena)
{
	reset(arena);
	free(arena->buffer);
	*arena = (struct omr_arena){0};
}

static void *allocate(void *context, size_t size)
{
	struct omr_arena *arena = context;
	void *memory;

	size = omr_align_up(omr_max(size, 1), alignof(max_align_t));
	if (size > arena->left) {
		size_t extent_size = omr_max(size, EXTENT_SIZE);
		struct omr_arena_extent *extent;

		if (extent_size > MAX_EXTRA_SIZE - arena->extra_size ||
		    !(extent = malloc(sizeof(*extent) + extent_size)))
			return NULL;
		extent->next = arena->extents;
		arena->extents = extent;
		arena->extra_size += extent_size;
		arena->next = extent->bytes;
		arena->left = extent_size;
	}
	memory = arena->next;
	arena->next += size;
	arena->left -= size;
	return memory;
}

static void free_nothing(void *context, void *memory)
{
	(void)context;
	(void)memory;
}

void *omr_arena_unpack(struct omr_arena *arena, const ProtobufCMessageDescriptor *type,
		       const void *bytes, size_t size, struct omr_error *err)
{
	ProtobufCAllocator allocator = {allocate, free_nothing, arena};
	ProtobufCMessage *message;

	reset(arena);
	message = protobuf_c_message_unpack(type, &allocator, size, bytes);
	if (!message)
		omr_error_set(err, OMR_ERR_INVALID, "a %s of %zu bytes is malformed or too complex",
			      type->short_name, size);
	return message;
}
