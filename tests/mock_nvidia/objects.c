/* The driver's tree of objects. One table does, as libcuda's handles are unique in a process. */
#include "tests/mock_nvidia/mock.h"

#include <stdlib.h>

static struct object *objects;

struct object *object_find(uint32_t handle)
{
	struct object *object = objects;

	while (object && object->handle != handle)
		object = object->next;
	return object;
}

/* A handle of 0 leaves the choice to the driver. */
struct object *object_new(uint32_t handle, uint32_t parent, uint32_t class)
{
	static uint32_t last_handle = 0xc0000000;
	struct object *object = allocate(sizeof(*object));

	object->handle = handle ? handle : ++last_handle;
	object->class = class;
	object->parent = object_find(parent);
	object->gpu = object->parent ? object->parent->gpu : 0;
	object->next = objects;
	return objects = object;
}

static struct object *first_child(const struct object *parent)
{
	struct object *object = objects;

	while (object && object->parent != parent)
		object = object->next;
	return object;
}

void object_free(struct object *object)
{
	struct object **link = &objects;

	if (!object)
		return;
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): no object is its own descendant */
	for (struct object *child; (child = first_child(object));)
		object_free(child);
	if (object->channel)
		channel_close(object->channel);
	memory_unmap_object(object);
	if (object->memory && object->class != CLASS_CALLER_MEMORY)
		memory_free(object->memory);
	while (*link != object)
		link = &(*link)->next;
	*link = object->next;
	free(object);
}

uint64_t gpu_memory_free(unsigned gpu)
{
	uint64_t left = GPU_MEMORY_BYTES;

	for (struct object *object = objects; object; object = object->next)
		if (object->class == CLASS_GPU_MEMORY && object->gpu == gpu)
			left -= object->size;
	return left;
}

enum status object_add_memory(struct object *object, uint64_t size)
{
	if (object->class == CLASS_GPU_MEMORY && size > gpu_memory_free(object->gpu))
		return STATUS_NO_MEMORY;
	object->memory = memory_allocate(size);
	if (!object->memory)
		return STATUS_NO_MEMORY;
	object->size = size;
	return STATUS_OK;
}

static enum status set_up_memory(struct object *object, void *parameters)
{
	struct {
		uint64_t unused1[8], size, unused2[2], last_byte;
	} *request = parameters;

	request->last_byte = request->size - 1;
	return object_add_memory(object, request->size);
}

static enum status set_up_address_space(void *parameters)
{
	struct {
		uint64_t unused, size;
	} *request = parameters;

	if (!request->size)
		request->size = 1ull << 49;
	return STATUS_OK;
}

static enum status set_up_event(void *parameters)
{
	enum {
		ABOUT_PROGRESS = 1 << 27
	};
	struct {
		uint32_t unused[3], subject;
		int fd;
	} *request = parameters;
	struct device_file *file = device_file(request->fd);

	if (file && request->subject & ABOUT_PROGRESS)
		file->wake = WAKE_ON_PROGRESS;
	return STATUS_OK;
}

static enum status set_up_channel(struct object *object, void *parameters)
{
	struct {
		uint32_t error_object, unused1;
		uint64_t queue;
		uint32_t entries, unused2[3], cursor_object, unused3[7];
		uint64_t cursor_offset;
	} *request = parameters;
	struct object *cursors = object_find(request->cursor_object);
	struct object *errors = object_find(request->error_object);

	if (!cursors || !cursors->memory || !request->entries)
		return STATUS_INVALID_ARGUMENT;
	object->channel = channel_open(object->gpu, request->queue, request->entries,
				       cursors->memory + request->cursor_offset,
				       errors ? errors->memory : NULL);
	return STATUS_OK;
}

enum status object_set_up(struct object *object, void *parameters)
{
	switch (object->class) {
	case CLASS_DEVICE:
		object->gpu = *(uint32_t *)parameters;
		return object->gpu < settings.gpus ? STATUS_OK : STATUS_INVALID_ARGUMENT;
	case CLASS_HOST_MEMORY:
	case CLASS_GPU_MEMORY:
		return set_up_memory(object, parameters);
	case CLASS_ADDRESS_SPACE:
		return set_up_address_space(parameters);
	case CLASS_EVENT:
		return set_up_event(parameters);
	case CLASS_AMPERE_CHANNEL:
	case CLASS_HOPPER_CHANNEL:
		return set_up_channel(object, parameters);
	default:
		return STATUS_OK;
	}
}
