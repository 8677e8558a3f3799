/* The seccomp filter, which lists the system calls that a worker may make. */
#ifndef OMR_SERVER_WORKER_SANDBOX_SECCOMP_H
#define OMR_SERVER_WORKER_SANDBOX_SECCOMP_H

#include "server/worker/sandbox/sandbox.h"

/*
 * Installs the filter. A denied call fails with EPERM or, in a worker with a driver, waits for an
 * answer through `*notify_fd`, which is -1 if there is none. That descriptor must leave this
 * process at once, since whoever holds it can let denied calls through.
 */
bool omr_seccomp_enforce(const struct omr_sandbox_config *config, bool has_landlock, int *notify_fd,
			 struct omr_error *err);

#endif
