/*
 * The run marker: a file that shows whether any process of a run had code to offload.
 *
 * `omp-remote run` creates an empty file, and names it in OMR_RUN_MARKER as "PID:PATH". Any process
 * that registers an image removes the file. If process PID, which `run` became, can still remove
 * the file as it exits, then no process registered one.
 */
#ifndef OMR_CLIENT_COMMON_RUN_MARKER_H
#define OMR_CLIENT_COMMON_RUN_MARKER_H

#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#define OMR_RUN_MARKER_VARIABLE "OMR_RUN_MARKER"
#define OMR_RUN_MARKER_NAME "/omp-remote-run-"

/* Returns the run marker file's path, or NULL. Sets `*process` to the run's first process. */
static inline const char *omr_run_marker(pid_t *process)
{
	char *value = secure_getenv(OMR_RUN_MARKER_VARIABLE);

	if (!value || !strstr(value, OMR_RUN_MARKER_NAME))
		return NULL;
	*process = (pid_t)strtol(value, &value, 10);
	return *value == ':' ? value + 1 : NULL;
}

#endif
