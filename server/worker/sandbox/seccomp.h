/* Which system calls a worker may make: a seccomp filter that lists them. */
#ifndef OMR_SERVER_WORKER_SANDBOX_SECCOMP_H
#define OMR_SERVER_WORKER_SANDBOX_SECCOMP_H

#include "server/worker/sandbox/sandbox.h"

/*
 * Other calls fail with EPERM. A driver's wait for an answer through `*listener`, which must
 * leave this process at once, since whoever holds it can let them through. It may be -1.
 */
bool omr_seccomp_enforce(const struct omr_sandbox_config *confinement, int *listener,
			 struct omr_error *err);

#endif
