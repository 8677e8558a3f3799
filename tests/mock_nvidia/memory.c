/*
 * Storage and the GPU's addresses. All storage is one sparse file, so that libcuda can map any part
 * of it a second time, and so that gigabytes cost nothing until they are written.
 */
#include "tests/mock_nvidia/mock.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const uint64_t ARENA_BYTES = 256ull << 30;
/* Far from where mmap looks first, so as not to move the addresses that libcuda gets. */
static const uintptr_t ARENA_HINT = 32ull << 40;

struct block {
	struct block *next; /* in order of offset */
	uint64_t offset, size;
};

struct mapping {
	struct mapping *next; /* newest first */
	uint64_t address, size;
	char *memory;
	const struct object *owner;
};

static int arena_fd;
static char *arena;
static struct block *blocks;
/* One table for all GPUs: libcuda gives them a common address space. */
static struct mapping *mappings;

static void make_arena(void)
{
	arena_fd = memfd_create("mocknv", MFD_CLOEXEC);
	if (arena_fd < 0 || ftruncate(arena_fd, (off_t)ARENA_BYTES))
		give_up("cannot make the file that holds GPU memory");
	arena = real_mmap((void *)ARENA_HINT, ARENA_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
			  arena_fd, 0);
	if (arena == MAP_FAILED)
		give_up("cannot map the file that holds GPU memory");
}

char *memory_allocate(uint64_t size)
{
	struct block **link = &blocks, *block;
	uint64_t offset = 0;

	if (!size || size > ARENA_BYTES)
		return NULL;
	if (!arena)
		make_arena();
	size = (size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
	for (; *link && (*link)->offset - offset < size; link = &(*link)->next)
		offset = (*link)->offset + (*link)->size;
	if (size > ARENA_BYTES - offset)
		return NULL;
	block = allocate(sizeof(*block));
	*block = (struct block){*link, offset, size};
	*link = block;
	return arena + offset;
}

void memory_free(char *memory)
{
	struct block **link = &blocks, *block;

	while (arena + (*link)->offset != memory)
		link = &(*link)->next;
	block = *link;
	*link = block->next;
	madvise(memory, block->size, MADV_REMOVE);
	free(block);
}

/* Gives the caller its own view of the pages from `memory` on. */
void *memory_show(const char *memory, void *address, size_t size, int protection, int flags)
{
	return real_mmap(address, size, protection, flags, arena_fd,
			 (memory - arena) / PAGE_BYTES * PAGE_BYTES);
}

void memory_map(uint64_t address, uint64_t size, char *memory, const struct object *owner)
{
	struct mapping *mapping = allocate(sizeof(*mapping));

	*mapping = (struct mapping){mappings, address, size, memory, owner};
	mappings = mapping;
}

static void drop_mappings(uint64_t address, const struct object *owner)
{
	for (struct mapping **link = &mappings, *mapping; (mapping = *link);) {
		if (owner ? mapping->owner == owner : mapping->address == address) {
			*link = mapping->next;
			free(mapping);
		} else {
			link = &mapping->next;
		}
	}
}

void memory_unmap(uint64_t address)
{
	drop_mappings(address, NULL);
}

void memory_unmap_object(const struct object *owner)
{
	drop_mappings(0, owner);
}

/* NULL unless one mapping holds the whole range. */
void *memory_translate(uint64_t address, uint64_t size)
{
	for (struct mapping *mapping = mappings; mapping; mapping = mapping->next) {
		uint64_t offset = address - mapping->address;

		if (offset < mapping->size && size <= mapping->size - offset)
			return mapping->memory + offset;
	}
	return NULL;
}
