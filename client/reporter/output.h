/* A file that the user has asked for. Processes that share a variable never share its file. */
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

/* All zero is no file. */
struct omr_report_file {
	FILE *file;
	struct omr_path path;
	int failure; /* the first errno */
};

struct omr_report_file_params {
	const char *variable, *path, *process;
	bool forked;
	int descriptor; /* that the file is to have */
};

/* An empty path opens nothing. After a fork, or if it is in use, PATH.PROCESS is taken. */
bool omr_report_file_open(struct omr_report_file *output,
			  const struct omr_report_file_params *params, struct omr_error *err);
/* Writes `before` and the value, which it frees. NULL stands for a lack of memory. */
void omr_report_file_write(struct omr_report_file *output, const char *before, json_t *value,
			   size_t flags);
/* Writes `last`, and tells the user if anything was lost. */
void omr_report_file_close(struct omr_report_file *output, const char *last);

#endif
