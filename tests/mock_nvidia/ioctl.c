/*
 * The ioctls of /dev/nvidiactl, /dev/nvidiaN and /dev/nvidia-uvm. Those not named here succeed and
 * change nothing. Each struct shows only the fields that the mock uses.
 */
#include "tests/mock_nvidia/mock.h"

#include <stdio.h>
#include <string.h>

enum {
	IOCTL_NEW_HOST_MEMORY = 0x27,
	IOCTL_FREE_OBJECT = 0x29,
	IOCTL_CONTROL = 0x2a,
	IOCTL_NEW_OBJECT = 0x2b,
	IOCTL_PREPARE_MMAP = 0x4e,
	IOCTL_READ_EVENT = 0x52,
	IOCTL_LIST_CARDS = 0xc8,
	IOCTL_WATCH_EVENTS = 0xce,
	IOCTL_CHECK_VERSION = 0xd2,
	IOCTL_NUMA_NODE = 0xd7,
};

enum {
	UNIFIED_MAP_OBJECT = 33,
	UNIFIED_FREE_RANGE = 34,
	UNIFIED_ADD_GPU = 37,
	UNIFIED_MAP_SEMAPHORES = 68,
};

struct handles {
	uint32_t client, parent, object;
};

static void list_cards(void *argument, size_t size)
{
	struct {
		uint8_t present, unused1[7], bus, unused2[3];
		uint16_t vendor, product;
		uint32_t id, unused3[3];
		uint64_t register_bytes, unused4, memory_bytes;
		uint32_t minor, unused5[3];
	} *cards = argument;

	memset(argument, 0, size);
	for (unsigned gpu = 0; gpu < settings.gpus; gpu++) {
		cards[gpu].present = true;
		cards[gpu].bus = (uint8_t)(gpu + 1);
		cards[gpu].vendor = 0x10de;
		cards[gpu].product = settings.hopper ? 0x2330 : 0x20b2;
		cards[gpu].id = FIRST_GPU_ID + gpu;
		cards[gpu].register_bytes = 16 << 20;
		cards[gpu].memory_bytes = GPU_MEMORY_BYTES;
		cards[gpu].minor = gpu;
	}
}

static void check_version(void *argument)
{
	struct {
		uint32_t unused, accepted;
		char version[64];
	} *call = argument;

	call->accepted = true;
	snprintf(call->version, sizeof(call->version), "%s", settings.version);
}

static void new_object(void *argument, size_t size)
{
	struct {
		struct handles handles;
		uint32_t class;
		void *parameters;
	} *call = argument;
	/* There is a short and a long form of this call. */
	uint32_t *status = (uint32_t *)((char *)argument + (size == 32 ? 28 : 40));
	struct object *object = object_new(call->handles.object, call->handles.parent, call->class);

	call->handles.object = object->handle;
	*status = object_set_up(object, call->parameters);
	log_line(LOG_CALLS, "  object %#x of class %#x: %#x", object->handle, call->class, *status);
	if (*status != STATUS_OK)
		object_free(object);
}

static void new_host_memory(void *argument)
{
	struct {
		struct handles handles;
		uint32_t class, unused1[2];
		char *address;
		uint64_t last_byte;
		uint32_t status, unused2;
		int fd;
	} *call = argument;
	struct object *object = object_new(call->handles.object, call->handles.parent, call->class);
	struct device_file *file = device_file(call->fd);

	if (call->class == CLASS_CALLER_MEMORY) {
		object->memory = call->address;
		object->size = call->last_byte + 1;
		call->status = STATUS_OK;
		return;
	}
	call->status = object_add_memory(object, call->last_byte + 1);
	if (call->status != STATUS_OK)
		object_free(object);
	else if (file)
		file->next_mapping = object->memory;
}

static void prepare_mmap(void *argument)
{
	struct {
		struct handles handles;
		uint64_t offset, size;
		const char *cookie;
		uint32_t status, unused;
		int fd;
	} *call = argument;
	struct object *object = object_find(call->handles.object);
	struct device_file *file = device_file(call->fd);

	call->status = object && file ? STATUS_OK : STATUS_INVALID_ARGUMENT;
	/* Registers get plain memory. That does for the doorbell, since the queues are polled. */
	if (call->status == STATUS_OK && !object->memory)
		call->status = object_add_memory(object, call->offset + call->size);
	if (call->status == STATUS_OK)
		call->cookie = file->next_mapping = object->memory + call->offset;
}

static void run_control(void *argument)
{
	struct {
		uint32_t client, object, command, unused;
		void *parameters;
		uint32_t size, status;
	} *call = argument;
	struct object *object = object_find(call->object);

	call->status =
		control(object ? object->gpu : 0, call->command, call->parameters, call->size);
	log_line(LOG_CALLS, "  control %#x of %u bytes: %#x", call->command, call->size,
		 call->status);
}

void driver_ioctl(struct device_file *file, unsigned number, void *argument, size_t size)
{
	enum {
		EVENT_STATUS_WORD = 3
	};

	log_line(LOG_CALLS, "ioctl %#x of %zu bytes", number, size);
	switch (number) {
	case IOCTL_LIST_CARDS:
		list_cards(argument, size);
		break;
	case IOCTL_CHECK_VERSION:
		check_version(argument);
		break;
	case IOCTL_NUMA_NODE:
		*(int32_t *)argument = -1;
		break;
	case IOCTL_NEW_OBJECT:
		new_object(argument, size);
		break;
	case IOCTL_NEW_HOST_MEMORY:
		new_host_memory(argument);
		break;
	case IOCTL_FREE_OBJECT:
		object_free(object_find(((struct handles *)argument)->object));
		break;
	case IOCTL_PREPARE_MMAP:
		prepare_mmap(argument);
		break;
	case IOCTL_CONTROL:
		run_control(argument);
		break;
	case IOCTL_WATCH_EVENTS:
		file->wake = WAKE_ON_FAULT;
		break;
	case IOCTL_READ_EVENT: /* events carry no data here */
		((uint32_t *)argument)[EVENT_STATUS_WORD] = STATUS_INVALID_ARGUMENT;
		break;
	default:
		break;
	}
}

void unified_memory_ioctl(unsigned long number, void *argument)
{
	enum {
		OBJECT_HANDLE_WORD = 2314,
		NUMA_NODE_WORD = 5
	};
	const struct {
		uint64_t address, size, offset;
	} *range = argument;
	uint32_t *words = argument;
	struct object *object;

	log_line(LOG_CALLS, "unified memory ioctl %lu", number);
	switch (number) {
	case UNIFIED_ADD_GPU:
		words[NUMA_NODE_WORD] = UINT32_MAX;
		break;
	case UNIFIED_MAP_OBJECT:
		object = object_find(words[OBJECT_HANDLE_WORD]);
		if (object && object->memory)
			memory_map(range->address, range->size, object->memory + range->offset,
				   object);
		break;
	case UNIFIED_MAP_SEMAPHORES: /* the caller's pages, at the same address on the GPU */
		memory_map(range->address, range->size, (char *)range->address, NULL);
		break;
	case UNIFIED_FREE_RANGE:
		memory_unmap(range->address);
		break;
	default:
		break;
	}
}
