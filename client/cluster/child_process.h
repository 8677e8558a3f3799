/* Supervises the tunnel's ssh and the login agent's job, and handles their parents' signals. */
#ifndef OMR_CLIENT_CLUSTER_CHILD_PROCESS_H
#define OMR_CLIENT_CLUSTER_CHILD_PROCESS_H

#include "core/os/subprocess.h"

struct omr_child {
	pid_t pid;		   /* also its process group; 0 once it has been reaped */
	int input, output, errors; /* our ends of its pipes, for the caller to close */
	int status;		   /* the latest status from waitpid() */
};

/* Starts a child, which gets SIGTERM if this process dies. `merged` joins stderr to stdout. */
bool omr_child_start(struct omr_child *child, char *const *argv, bool merged,
		     struct omr_error *err);
/* Returns true unless the child has ended. Does not wait. Updates `status`, also for a stop. */
bool omr_child_is_alive(struct omr_child *child);
/* Waits for the child to end. Returns false on timeout. */
bool omr_child_wait(struct omr_child *child, uint64_t nanoseconds);
/* Sends SIGTERM to the child's process group, and SIGKILL if the child outlasts a timeout. */
void omr_child_terminate(struct omr_child *child);

/* Ignores the terminal's signals. Returns a descriptor for SIGCHLD and SIGTERM, or -1. */
int omr_signals_watch(struct omr_error *err);
/* Reads the pending signals, and returns true if SIGTERM was among them. */
bool omr_signals_take(int signals);

#endif
