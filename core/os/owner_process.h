/*
 * The process for which throw-away servers are kept.
 *
 * A program that daemonises, or a script that leaves one in the background, ends before the work
 * does. So when the owner ends, a process that has inherited the servers' address takes its place.
 */
#ifndef OMR_CORE_OS_OWNER_PROCESS_H
#define OMR_CORE_OS_OWNER_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

struct omr_owner {
	pid_t pid;	/* 0 once there is none */
	int descriptor; /* readable when it has ended; -1 if Linux lacks pidfd_open */

	/* The caller may set these, which say who can take its place. */
	char address[384]; /* or its start, as found in the environment; if empty, nobody can */
	bool openmp_only;  /* it must also have loaded libomp */
};

void omr_owner_watch(struct omr_owner *owner, pid_t pid);
/* Returns false once the owner has ended with none to take its place. May change the descriptor. */
bool omr_owner_remains(struct omr_owner *owner);

#endif
