/* Reads a worker's memory and threads from /proc, since the worker's own figures are untrusted. */
#ifndef OMR_SERVER_SUPERVISOR_PROC_USAGE_H
#define OMR_SERVER_SUPERVISOR_PROC_USAGE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum omr_proc_usage_scope {
	OMR_PROC_USAGE_FILES = 1,    /* also count open files that are in memory or deleted */
	OMR_PROC_USAGE_CHILDREN = 2, /* also count the process's descendants */
};

struct omr_proc_usage {
	uint64_t memory, threads;
	bool main_thread_exited; /* if so, /proc does not show the process's memory */
};

/* Returns the process's usage. Counting may stop once there are more than `most_threads`. */
struct omr_proc_usage omr_proc_usage_read(pid_t pid, unsigned scope, uint64_t most_threads);

#endif
