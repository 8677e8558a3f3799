/* Running another program to its end, for what it prints. */
#ifndef OMR_CLIENT_CLI_DOCTOR_RUN_PROGRAM_H
#define OMR_CLIENT_CLI_DOCTOR_RUN_PROGRAM_H

#include "core/util/error.h"

struct omr_program_call {
	const char *const *argv; /* the first is looked for on PATH */
	bool preloaded;		 /* and told to offload remotely */
	const char *setting;	 /* one more NAME=VALUE, or NULL */

	/* The start of each, without the last newline. */
	char output[32 << 10], errors[1500];
};

/* Fails unless it exits with 0. The error is then what it said, or else how it ended. */
bool omr_run_program(struct omr_program_call *child, struct omr_error *err);

#endif
