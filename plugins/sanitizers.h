/*
 * All that a worker and its backends do differently in a sanitizer build, which only tests use. In
 * any other build OMR_SANITIZED is false, and nothing that it guards is compiled in.
 */
#ifndef OMR_PLUGINS_SANITIZERS_H
#define OMR_PLUGINS_SANITIZERS_H

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/os/path.h"
#include "plugins/backend.h"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#define OMR_SANITIZED true
#else
#define OMR_SANITIZED false
#define ASAN_POISON_MEMORY_REGION(address, size)
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
#endif

/* ThreadSanitizer's shadow memory leaves no free range for device addresses. */
#ifdef __SANITIZE_THREAD__
#define OMR_CAN_RESERVE_ADDRESS_SPACE false
#else
#define OMR_CAN_RESERVE_ADDRESS_SPACE true
#endif

/* Sanitizers make these system calls to write reports, and to stop threads and find leaks. */
#define OMR_SANITIZER_CALLS "clone getdents mmap pipe pipe2 prctl ptrace wait4"
#define OMR_SANITIZER_RED_ZONE 4096

/* Grants the files that sanitizers need: they reread their options, and create logs, late. */
static inline void omr_sanitizer_allow_files(void (*allow)(const char *, enum omr_access))
{
	const char *const variables[] = {"ASAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS", NULL};
	struct omr_path path;

	for (const char *const *variable = variables; *variable; variable++) {
		const char *options = getenv(*variable);
		const char *log = options ? strstr(options, "log_path=/") : NULL;

		if (log && (log = strchr(log, '/')) &&
		    omr_path_format(&path, NULL, "%.*s", (int)strcspn(log, ": "), log))
			allow(omr_path_directory(path.text).text, OMR_ACCESS_WRITE);
	}
	allow("/proc/self", OMR_ACCESS_READ);
	if (omr_path_beside_executable(".", &path, NULL))
		allow(path.text, OMR_ACCESS_READ);
}

/* Maps a CPU device's memory. A sanitizer's heap would have the same addresses as the program's. */
static inline void *omr_sanitizer_map(uint64_t size)
{
	char *memory = mmap(NULL, size + OMR_SANITIZER_RED_ZONE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return NULL;
	ASAN_POISON_MEMORY_REGION(memory + size, OMR_SANITIZER_RED_ZONE);
	return memory;
}

static inline void omr_sanitizer_unmap(char *memory, uint64_t size)
{
	ASAN_UNPOISON_MEMORY_REGION(memory + size, OMR_SANITIZER_RED_ZONE);
	munmap(memory, size + OMR_SANITIZER_RED_ZONE);
}

#endif
