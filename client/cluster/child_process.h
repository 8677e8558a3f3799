/* The programs that the tunnel and the keeper run, and the signals that those two get. */
#ifndef OMR_CLIENT_CLUSTER_CHILD_PROCESS_H
#define OMR_CLIENT_CLUSTER_CHILD_PROCESS_H

#include <sys/types.h>

#include "core/util/buffer.h"

struct omr_child {
	pid_t pid;		   /* also its process group; 0 once it has been reaped */
	int input, output, errors; /* our ends of its pipes, for the caller to close */
	int status;		   /* its latest, as waitpid() gives it */
};

/* With `merged`, its errors come with its output. It gets SIGTERM if this process dies. */
bool omr_child_start(struct omr_child *child, char *const *argv, bool merged,
		     struct omr_error *err);
/* Looks, without waiting. `status` then tells also whether it is stopped. */
bool omr_child_is_alive(struct omr_child *child);
/* Gives whether it ended in time. */
bool omr_child_wait(struct omr_child *child, uint64_t nanoseconds);
/* Asks its process group to end, and before long insists. */
void omr_child_terminate(struct omr_child *child);

/* Runs a command to its end. If it fails, the error is what it said. */
bool omr_child_run(const char *const *argv, struct omr_buffer *output, struct omr_error *err);

/* Leaves this process deaf to the terminal. Gives a descriptor for omr_signals_take(), or -1. */
int omr_signals_watch(struct omr_error *err);
/* Gives whether SIGTERM was among them. The others only serve to end a poll(). */
bool omr_signals_take(int signals);

#endif
