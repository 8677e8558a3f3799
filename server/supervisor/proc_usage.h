/* What a worker holds, as Linux tells it rather than as the worker does. */
#ifndef OMR_SERVER_SUPERVISOR_PROC_USAGE_H
#define OMR_SERVER_SUPERVISOR_PROC_USAGE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum omr_proc_usage_scope {
	OMR_PROC_USAGE_FILES = 1,    /* those in memory, or deleted, that it has open */
	OMR_PROC_USAGE_CHILDREN = 2, /* and theirs */
};

struct omr_proc_usage {
	uint64_t memory, threads;
	bool main_thread_exited; /* its first thread has ended, which hides its memory */
};

/* It may stop counting beyond `most_threads`. */
struct omr_proc_usage omr_proc_usage_read(pid_t pid, unsigned scope, uint64_t most_threads);

#endif
