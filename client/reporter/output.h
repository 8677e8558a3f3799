/* Writes the JSON report or the trace. Processes that are given one path never share the file. */
#ifndef OMR_CLIENT_REPORTER_OUTPUT_H
#define OMR_CLIENT_REPORTER_OUTPUT_H

#include <stdio.h>

#include "client/reporter/json.h"
#include "core/ipc/shm.h"
#include "core/os/path.h"

enum {
	OMR_JSON_DESCRIPTOR = OMR_SHM_MEMORY + 1,
	OMR_TRACE_DESCRIPTOR,
};

/* An open report or trace file. All zero means that there is none. */
struct omr_report_file {
	FILE *file;
	struct omr_path path;
	int failure; /* the first errno */
};

struct omr_report_file_params {
	const char *variable, *path, *process;
	bool forked;
	int descriptor; /* the number that the open file must get */
};

/* Opens the file, unless the path is empty. Opens PATH.PID after a fork, or if PATH is locked. */
bool omr_report_file_open(struct omr_report_file *output,
			  const struct omr_report_file_params *params, struct omr_error *err);
/* Writes `before` and `value`, and frees `value`. A NULL value is recorded as out of memory. */
void omr_report_file_write(struct omr_report_file *output, const char *before, json_t *value,
			   size_t flags);
/* Writes `last` and closes the file. Tells the user if any write failed. */
void omr_report_file_close(struct omr_report_file *output, const char *last);

#endif
