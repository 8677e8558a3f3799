/*
 * Starts other programs.
 *
 * The library starts its helpers inside other people's programs, so starting runs no fork handler,
 * copies no memory, and is safe beside threads. A new process has default signal actions and its
 * own process group, so the terminal's Ctrl-C does not reach it.
 */
#ifndef OMR_CORE_OS_SUBPROCESS_H
#define OMR_CORE_OS_SUBPROCESS_H

#include <sys/types.h>

#include "core/util/buffer.h"
#include "core/util/text.h"

enum {
	OMR_INHERIT = -1,  /* leaves a descriptor as it is */
	OMR_DEV_NULL = -2, /* opens /dev/null as a descriptor */
	OMR_MAX_CHILD_DESCRIPTORS = 8,
};

struct omr_subprocess {
	const char *path; /* if NULL, argv[0] is looked up on PATH */
	const char *const *argv;
	char *const *environment; /* if NULL, this process's */

	/* Each entry n becomes the child's descriptor n. The caller keeps its own copies. */
	int descriptors[OMR_MAX_CHILD_DESCRIPTORS], descriptor_count;

	bool keeps_terminal; /* stays in this session, instead of leading a new one */
	bool blocks_signals; /* starts with every signal blocked, instead of none */
};

/* Starts a child, which gets SIGTERM if the calling thread ends. Returns its pid, or -1. */
pid_t omr_subprocess_start(const struct omr_subprocess *process, struct omr_error *err);

/* Starts a process that may outlive this one, which sees nothing of it in wait() or SIGCHLD. */
bool omr_subprocess_detach(const struct omr_subprocess *process, struct omr_error *err);

/*
 * Runs a command without input until it exits. Appends its standard output to `output`, and sets
 * `errors` to the start of its standard error. `environment`, `output` and `errors` may be NULL.
 * Unless the command exits with 0, fails with its standard error or else its status.
 */
bool omr_subprocess_run(const char *const *argv, char *const *environment,
			struct omr_buffer *output, struct omr_text *errors, struct omr_error *err);

/*
 * Returns this process's environment with `changes`, or NULL. NAME=VALUE sets a variable, and NAME
 * removes it. The caller frees the list, which borrows its strings.
 */
char **omr_subprocess_environment(const char *const *changes, struct omr_error *err);

#endif
