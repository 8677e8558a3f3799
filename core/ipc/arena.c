#include "core/ipc/arena.h"

#include <stdalign.h>
#include <stdlib.h>

#include "core/util/array.h"

enum {
	BLOCK_SIZE = 256 << 10,
	BORROW_LIMIT = 1 << 30, /* two bytes on the wire can ask for a hundred here */
};

struct omr_arena_block {
	struct omr_arena_block *next;
	alignas(max_align_t) char bytes[];
};

static void reset(struct omr_arena *arena)
{
	for (struct omr_arena_block *block; (block = arena->blocks); free(block))
		arena->blocks = block->next;
	arena->next = arena->home;
	arena->left = arena->home_size;
	arena->borrowed = 0;
}

bool omr_arena_init(struct omr_arena *arena, size_t home_size, struct omr_error *err)
{
	*arena = (struct omr_arena){.home = malloc(home_size), .home_size = home_size};
	return arena->home || omr_fail_memory(err);
}

void omr_arena_free(struct omr_arena *arena)
{
	reset(arena);
	free(arena->home);
	*arena = (struct omr_arena){0};
}

static void *take(void *context, size_t size)
{
	struct omr_arena *arena = context;
	void *taken;

	size = omr_align_up(omr_max(size, 1), alignof(max_align_t));
	if (size > arena->left) {
		size_t block_size = omr_max(size, BLOCK_SIZE);
		struct omr_arena_block *block;

		if (block_size > BORROW_LIMIT - arena->borrowed ||
		    !(block = malloc(sizeof(*block) + block_size)))
			return NULL;
		block->next = arena->blocks;
		arena->blocks = block;
		arena->borrowed += block_size;
		arena->next = block->bytes;
		arena->left = block_size;
	}
	taken = arena->next;
	arena->next += size;
	arena->left -= size;
	return taken;
}

static void keep(void *context, void *memory)
{
	(void)context;
	(void)memory;
}

void *omr_arena_unpack(struct omr_arena *arena, const ProtobufCMessageDescriptor *type,
		       const void *bytes, size_t size, struct omr_error *err)
{
	ProtobufCAllocator allocator = {take, keep, arena};
	ProtobufCMessage *message;

	reset(arena);
	message = protobuf_c_message_unpack(type, &allocator, size, bytes);
	if (!message)
		omr_error_set(err, OMR_ERR_INVALID, "a %s of %zu bytes is malformed or too complex",
			      type->short_name, size);
	return message;
}
