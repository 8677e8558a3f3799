/* A stand-in for NVIDIA's kernel driver, preloaded under the real libcuda. See README.md. */
#ifndef OMR_TESTS_MOCK_NVIDIA_MOCK_H
#define OMR_TESTS_MOCK_NVIDIA_MOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The library is in every process, so it must export only what it interposes. */
#pragma GCC visibility push(hidden)

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

enum {
	MAX_GPUS = 8,
	FIRST_GPU_ID = 0x100,
	PAGE_BYTES = 4096
};

static const uint64_t GPU_MEMORY_BYTES = 80ull << 30;

enum status {
	STATUS_OK = 0,
	STATUS_INVALID_ARGUMENT = 0x1f,
	STATUS_NO_MEMORY = 0x51,
	STATUS_NOT_SUPPORTED = 0x56,
	STATUS_IN_USE = 0x63,
};

enum object_class {
	CLASS_HOST_MEMORY = 0x3e,
	CLASS_GPU_MEMORY = 0x40,
	CLASS_CALLER_MEMORY = 0x71,
	CLASS_EVENT = 0x79,
	CLASS_DEVICE = 0x80,
	CLASS_ADDRESS_SPACE = 0x90f1,
	CLASS_AMPERE_CHANNEL = 0xc56f,
	CLASS_HOPPER_CHANNEL = 0xc86f,
};

static inline uint32_t bits(uint64_t value, unsigned first, unsigned count)
{
	return (uint32_t)(value >> first & ((1ull << count) - 1));
}

static inline uint64_t join(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

/* settings.c */

enum topic {
	LOG_ALWAYS = 0,
	LOG_LAUNCHES = 1,
	LOG_CALLS = 2,
	LOG_METHODS = 4
};

extern struct settings {
	const char *version;
	unsigned gpus;
	bool hopper; /* sm_90; otherwise Ampere's sm_80 */
	bool exclusive;
	unsigned faulting_launch; /* counted from 1; 0 for none */
	unsigned topics;
} settings;

void settings_read(void);
void log_line(enum topic topic, const char *format, ...) __attribute__((format(printf, 2, 3)));
_Noreturn void give_up(const char *why);
void *allocate(size_t size);

/* interpose.c */

/* Guards all of the mock's state. Functions of the other files are called with it held. */
extern pthread_mutex_t mock_lock;

struct device_file {
	enum {
		FILE_OTHER,
		FILE_DRIVER,
		FILE_UNIFIED_MEMORY
	} kind;
	enum {
		WAKE_NEVER,
		WAKE_ON_FAULT,
		WAKE_ON_PROGRESS
	} wake;			  /* each includes the last */
	const char *next_mapping; /* an ioctl chooses what the following mmap shows */
};

struct device_file *device_file(int fd);
void wake_waiters(bool fault);
void *real_mmap(void *address, size_t size, int protection, int flags, int fd, int64_t offset);

/* objects.c */

struct object {
	struct object *next, *parent;
	uint32_t handle, class;
	unsigned gpu;
	char *memory;
	uint64_t size;
	struct channel *channel;
};

struct object *object_find(uint32_t handle);
struct object *object_new(uint32_t handle, uint32_t parent, uint32_t class);
enum status object_set_up(struct object *object, void *parameters);
enum status object_add_memory(struct object *object, uint64_t size);
void object_free(struct object *object);
uint64_t gpu_memory_free(unsigned gpu);

/* ioctl.c */

void driver_ioctl(struct device_file *file, unsigned number, void *argument, size_t size);
void unified_memory_ioctl(unsigned long number, void *argument);

/* control.c */

enum status control(unsigned gpu, uint32_t command, void *parameters, size_t size);

/* memory.c */

char *memory_allocate(uint64_t size);
void memory_free(char *memory);
void *memory_show(const char *memory, void *address, size_t size, int protection, int flags);
void memory_map(uint64_t address, uint64_t size, char *memory, const struct object *owner);
void memory_unmap(uint64_t address);
void memory_unmap_object(const struct object *owner);
void *memory_translate(uint64_t address, uint64_t size);

/* channel.c */

struct channel *channel_open(unsigned gpu, uint64_t queue, uint32_t entries, void *cursors,
			     void *error_report);
void channel_close(struct channel *channel);
void *channel_access(struct channel *channel, uint64_t address, uint64_t size);
void channel_fault(struct channel *channel);
unsigned channel_gpu(const struct channel *channel);

/* engines.c */

/* A method is a write to a numbered register. Most only leave an operand for a later one. */
enum {
	METHOD_LIMIT = 0x4000
};

struct engines {
	uint32_t queue[METHOD_LIMIT / 4], copy[METHOD_LIMIT / 4], compute[METHOD_LIMIT / 4];
	uint32_t inline_bytes_done;
};

struct release {
	uint64_t address, value;
	bool wide, timed;
};

bool engines_execute(struct channel *channel, struct engines *engines, unsigned subchannel,
		     uint32_t method, uint32_t data);
void release_semaphore(struct channel *channel, struct release release);

/* launch.c */

size_t launch_descriptor_size(void);
void launch_note_write(uint64_t address, uint64_t size);
void launch(struct channel *channel, uint64_t descriptor_address);

#pragma GCC visibility pop

#endif
