/* Runs another program until it exits, and captures what it prints. */
#ifndef OMR_CLIENT_CLI_DOCTOR_RUN_PROGRAM_H
#define OMR_CLIENT_CLI_DOCTOR_RUN_PROGRAM_H

#include "core/util/text.h"

struct omr_program_call {
	const char *const *argv; /* argv[0] is looked up on PATH */
	bool preloaded;		 /* run with the preload, offloading remotely */
	const char *setting;	 /* one more NAME=VALUE, or NULL */

	char output[32 << 10];	/* the start of standard output, after a success */
	struct omr_text errors; /* the start of standard error */
};

/* Runs the program. Unless it exits with 0, fails with its standard error or else its status. */
bool omr_run_program(struct omr_program_call *child, struct omr_error *err);

#endif
