/* Finds the user's clang or flang, and builds the doctor's trial program with it. */
#ifndef OMR_CLIENT_CLI_DOCTOR_COMPILER_H
#define OMR_CLIENT_CLI_DOCTOR_COMPILER_H

#include "core/os/path.h"

struct omr_compiler {
	char command[1024]; /* may include flags, quoted as for a shell */
	unsigned version;
	bool is_flang;
	struct omr_path source, trial;
	int lock; /* locks the directory of `source` and `trial` */
};

/*
 * Checks a compiler by building the trial program for the CPU. If `command` is NULL, takes the
 * first clang on PATH that can. After success, call omr_compiler_close().
 */
bool omr_compiler_open(struct omr_compiler *compiler, const char *command, struct omr_error *err);
void omr_compiler_close(struct omr_compiler *compiler);

/* Builds the trial program, which runs a kernel on each usable device and checks the results. */
bool omr_compiler_build_trial(const struct omr_compiler *compiler, const char *architecture,
			      struct omr_error *err);

#endif
