/* A file that the user has asked for. Processes that share a variable never share its file. */
#ifndef OMR_CLIENT_REPORTER_OUTPUT_H
#define OMR_CLIENT_REPORTER_OUTPUT_H

#include <stdio.h>

#include "client/reporter/json.h"
#include "core/ipc/shm.h"
#include "core/os/path.h"

enum {
	OMR_JSON_DESCRIPTOR = OMR_PIPE_MEMORY + 1,
	OMR_TRACE_DESCRIPTOR,
};

/* All zero is no file. */
struct omr_output {
	FILE *file;
	struct omr_path path;
	int failure; /* the first errno */
};

struct omr_output_request {
	const char *variable, *path, *process;
	bool forked;
	int descriptor; /* that the file is to have */
};

/* An empty path opens nothing. After a fork, or if it is in use, PATH.PROCESS is taken. */
bool omr_output_open(struct omr_output *output, const struct omr_output_request *request,
		     struct omr_error *err);
/* Writes `before` and the value, which it frees. NULL stands for a lack of memory. */
void omr_output_write(struct omr_output *output, const char *before, json_t *value, size_t flags);
/* Writes `last`, and tells the user if anything was lost. */
void omr_output_close(struct omr_output *output, const char *last);

#endif
