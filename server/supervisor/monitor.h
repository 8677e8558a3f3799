/*
 * A warden watches one worker from outside: it kills one that exceeds a limit, answers the
 * system calls that its sandbox refuses, and clears up its files. It is a thread of its own,
 * since any of that may be slow, and the broker's loop waits for nobody.
 */
#ifndef OMR_SERVER_SUPERVISOR_MONITOR_H
#define OMR_SERVER_SUPERVISOR_MONITOR_H

#include <sys/types.h>

#include "core/util/clock.h"
#include "server/common/policy.h"

#define OMR_MONITOR_INTERVAL (100 * OMR_MILLISECOND)

struct omr_monitor;

struct omr_monitor_params {
	pid_t pid;
	char backend[64];
	bool logs_sandbox; /* logs what the sandbox lacks */
	struct omr_limits limits;
	int socket;	/* see server/common/worker_startup.h */
	int outputs[2]; /* the worker's descriptors 1 and 2, which are files in memory */
};

struct omr_exit_info {
	char violation[512];	/* a sentence without its subject, or empty */
	char stderr_tail[1024]; /* written to descriptor 2, and not passed on */
};

/* Takes over the descriptors on success. */
bool omr_monitor_start(const struct omr_monitor_params *params, struct omr_monitor **out,
		       struct omr_error *err);
/* When the session is over, and the worker is about to end. */
void omr_monitor_expect_exit(struct omr_monitor *monitor);
/* Once the worker has ended, and before it is reaped. The warden then frees itself. */
void omr_monitor_stop(struct omr_monitor *monitor, struct omr_exit_info *exit_info);

#endif
