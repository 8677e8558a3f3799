/*
 * What the fakes of libcuda and libhsa-runtime64 share. README.md says what
 * they do and how a test steers them. They serve one thread at a time.
 */
#ifndef OMR_TESTS_FAKE_DRIVERS_FAKE_DRIVER_H
#define OMR_TESTS_FAKE_DRIVERS_FAKE_DRIVER_H

#include <jansson.h>
#include <stdint.h>
#include <sys/queue.h>

#include "core/image/elf.h"
#include "core/util/array.h"

/* record.c */

uint64_t setting(const char *variable, uint64_t fallback);
const char *text_setting(const char *variable, const char *fallback);
/* Fills in the numbers of the devices that `variable` lets through, and gives their count. */
enum {
	MAX_DEVICES = 8
};
unsigned visible_devices(const char *variable, unsigned numbers[MAX_DEVICES]);

/* Logs the fields as one line, and frees them. */
void record(const char *event, json_t *fields);
/* Logs a broken rule of the API unless `kept`, which it returns. */
bool rule(bool kept, const char *format, ...) OMR_PRINTF(2, 3);
/* The status that the test wants from this call, or 0. */
unsigned injected(const char *call);
/* Tries the system call and the file that the test says this driver cannot do without. */
bool has_what_it_needs(void);
/* Whether the system call of the number in that variable, if any, is not refused. */
bool may_call(const char *variable);

void *zeroed(size_t size);

/* What the "closed" event reports. */
extern struct stats {
	int objects;	 /* streams, events, signals, modules and the like that are alive */
	int allocations; /* of device memory, ever */
	int events, synchronisations;
	int pageable_copies; /* from or to memory that the driver had to stage itself */
	int kernels_queued, most_kernels_queued;
} stats;

void *new_object(size_t size);
void delete_object(void *body);
void count_queued_kernel(void);
void record_closed(void);

/* system_calls.c */

/* Each makes the system calls of the real driver's start, and fails where that would. */
bool start_as_libcuda(void);
bool start_as_rocr(void);
/* Returns a descriptor that keeps other processes off that GPU until it is closed, or -1. */
int lock_gpu(unsigned number);

/* memory.c */

enum place {
	ON_DEVICE, /* at an address that mmap chose, but that is inaccessible and never reused */
	IN_IMAGE,  /* likewise, but a module's variable */
	PINNED,
};

struct region {
	enum place place;
	uint64_t address, size;
	char *bytes;
	bool written; /* by a copy */
	bool blank;   /* all zero, so that clearing it need not touch it */
	bool mapped;  /* the GPU may touch it */
	const struct module *module;
	const char *name;
	LIST_ENTRY(region) link;
};

uint64_t total_memory(void);
uint64_t free_memory(void);
int count_regions(void);
/* NULL if the device is full. */
struct region *add_region(enum place place, uint64_t size);
void remove_region(struct region *region);
/* NULL unless one region holds the whole range. */
struct region *find_region(uint64_t address, uint64_t size);
struct region *next_variable(const struct module *module, struct region *after);
/* Whether the GPU can reach both ranges; a broken rule if not. */
bool can_copy(uint64_t to, uint64_t from, uint64_t size);
void fill_now(uint64_t to, uint8_t byte, uint64_t size);
void copy_now(uint64_t to, uint64_t from, uint64_t size);
/* Whole words as numbers, or if they point to device memory as {room, words}. */
json_t *describe_words(const void *bytes, size_t size, int depth);

/* module.c */

struct module {
	char *image;
	Elf *elf;
};

/* NULL if it is no ELF image for that machine. The size is the image's own to say. */
struct module *load_module(const void *image, unsigned machine);
void unload_module(struct module *module);
struct region *find_variable(const struct module *module, const char *name);

/* Whether the next kernel runs only when the caller blocks. */
bool ignores_queries(void);
/* Logs a launch, with `fields`, and plays the kernel. Returns false if it is to fault. */
bool run_kernel(const struct module *module, const char *name, const void *parameters, size_t size,
		json_t *fields);

#endif
