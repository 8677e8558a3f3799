/* The user's clang, and the trial program that the doctor builds with it. */
#ifndef OMR_CLIENT_CLI_DOCTOR_COMPILER_H
#define OMR_CLIENT_CLI_DOCTOR_COMPILER_H

#include "core/os/path.h"

struct omr_compiler {
	char command[1024]; /* as a shell would split it */
	unsigned version;
	struct omr_path source, trial;
	int lock; /* on their folder */
};

/*
 * Builds the trial for the CPU. `command` may be NULL, for the first clang on PATH that can.
 * On success it needs closing.
 */
bool omr_compiler_open(struct omr_compiler *compiler, const char *command, struct omr_error *err);
void omr_compiler_close(struct omr_compiler *compiler);

/* The trial runs a kernel on every device that it can use, and fails if a result is wrong. */
bool omr_compiler_build_trial(const struct omr_compiler *compiler, const char *architecture,
			      struct omr_error *err);

#endif
