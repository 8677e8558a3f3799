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

#define OMR_PATROL_INTERVAL (100 * OMR_MILLISECOND)

struct omr_warden;

struct omr_ward {
	pid_t pid;
	char backend[64];
	bool announces; /* logs what the sandbox lacks */
	struct omr_limits limits;
	int socket;	/* see server/common/worker_startup.h */
	int outputs[2]; /* the worker's descriptors 1 and 2, which are files in memory */
};

struct omr_findings {
	char offence[512];     /* a sentence without its subject, or empty */
	char last_words[1024]; /* written to descriptor 2, and not passed on */
};

/* Takes over the descriptors on success. */
bool omr_warden_start(const struct omr_ward *ward, struct omr_warden **out, struct omr_error *err);
/* When the session is over, and the worker is about to end. */
void omr_warden_expect_end(struct omr_warden *warden);
/* Once the worker has ended, and before it is reaped. The warden then frees itself. */
void omr_warden_dismiss(struct omr_warden *warden, struct omr_findings *findings);

#endif
