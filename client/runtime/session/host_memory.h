/*
 * Stores downloads in the program's memory. Every page ends up as if it had been stored to, even
 * where its bytes did not travel, and read-only memory is left alone.
 */
#ifndef OMR_CLIENT_RUNTIME_SESSION_HOST_MEMORY_H
#define OMR_CLIENT_RUNTIME_SESSION_HOST_MEMORY_H

#include "core/ipc/span_io.h"

/* The pages that one download has most recently found writable. A zeroed struct holds none. */
struct omr_writable_pages {
	uint64_t begin, end;
};

/* Returns access to this process's memory. A write fails only if it changes read-only bytes. */
struct omr_span_memory omr_host_memory(struct omr_writable_pages *pages);

/*
 * Stores to each writable page of the spans' blocks, and changes no byte. Call it before hashing
 * them: until it is stored to, a page can change by itself, after MADV_FREE or if it maps a file.
 */
void omr_host_memory_touch(const omr_span_list *spans);

#endif
