/*
 * Watches the owner: the process whose end stops the temporary servers that were started for it.
 *
 * A program that daemonises, or a script that leaves one in the background, ends before the work
 * does. So when the owner ends, a process that has inherited the servers' address succeeds it.
 */
#ifndef OMR_CORE_OS_OWNER_PROCESS_H
#define OMR_CORE_OS_OWNER_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

struct omr_owner {
	pid_t pid;	/* 0 once there is no owner */
	int descriptor; /* readable when the owner has ended; -1 if Linux lacks pidfd_open */

	/* The caller may set the fields below, which say who can succeed the owner. */
	char address[384]; /* text that a successor's environment holds; if empty, none succeeds */
	bool openmp_only;  /* a successor must also have loaded libomp */
};

void omr_owner_watch(struct omr_owner *owner, pid_t pid);
/* Returns false once the owner has ended without a successor. May change `descriptor`. */
bool omr_owner_remains(struct omr_owner *owner);

#endif
