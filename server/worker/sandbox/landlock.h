/* Which files a worker may open: a Landlock ruleset, of which a process has one. */
#ifndef OMR_SERVER_WORKER_SANDBOX_LANDLOCK_H
#define OMR_SERVER_WORKER_SANDBOX_LANDLOCK_H

#include "server/worker/sandbox/sandbox.h"

/* Starts with what every such worker may open, and what the admin has added. */
void omr_landlock_begin(const struct omr_sandbox_config *confinement);
/* The `allow` of struct omr_sandbox. */
void omr_landlock_allow(const char *pattern, enum omr_access access);
/* As above, for a path that is not a pattern. */
void omr_landlock_allow_exactly(const char *path, enum omr_access access);
/* Fails if Linux cannot do it. */
bool omr_landlock_enforce(struct omr_error *err);

#endif
