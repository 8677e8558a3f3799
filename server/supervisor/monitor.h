/*
 * A monitor watches one worker from outside: it kills the worker if that exceeds a limit on kernel
 * time, memory, threads, output or files, and records why. It also responds to system calls that
 * the sandbox denies, and saves and removes the scratch directory. Each monitor is a thread, since
 * any of that may be slow, and the broker's loop must not wait.
 */
#ifndef OMR_SERVER_SUPERVISOR_MONITOR_H
#define OMR_SERVER_SUPERVISOR_MONITOR_H

#include "core/util/text.h"
#include "server/common/policy.h"
#include "server/supervisor/kernel_timeout.h"

#define OMR_MONITOR_INTERVAL (100 * OMR_MILLISECOND)

struct omr_monitor;

struct omr_monitor_params {
	pid_t pid;
	char backend[64];
	bool logs_sandbox; /* log the protections that the sandbox lacks */
	struct omr_limits limits;
	struct omr_kernel_timeout timeout; /* its stream must last until omr_monitor_stop() */
	int socket;			   /* see server/common/worker_startup.h */
	int outputs[2]; /* the worker's descriptors 1 and 2, which are files in memory */
};

struct omr_exit_info {
	int signal, status;	   /* the signal that ended the worker; or 0, and its exit status */
	struct omr_text violation; /* why it was killed, as the end of a sentence; or empty */
	bool timed_out;		   /* it was killed for --kernel-timeout */
	char stderr_tail[1024];	   /* output on descriptor 2 that the client has not been sent */
};

/* Starts the monitor's thread. On success, the monitor owns the descriptors in `params`. */
bool omr_monitor_start(const struct omr_monitor_params *params, struct omr_monitor **out,
		       struct omr_error *err);
/* Tells the monitor that the session has ended, so it locks the scratch directory's archive. */
void omr_monitor_expect_exit(struct omr_monitor *monitor);
/* Sets `end` to how an exited, unreaped worker ended. Stops its monitor, which frees itself. */
void omr_monitor_stop(struct omr_monitor *monitor, struct omr_exit_info *end);
/* Waits, for a few seconds at most, until the stopped monitors have cleaned up. */
void omr_monitor_wait_for_cleanup(void);

#endif
