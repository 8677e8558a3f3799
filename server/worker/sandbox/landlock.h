/* The process's one Landlock ruleset, which lists the files that a worker may open. */
#ifndef OMR_SERVER_WORKER_SANDBOX_LANDLOCK_H
#define OMR_SERVER_WORKER_SANDBOX_LANDLOCK_H

#include "server/worker/sandbox/sandbox.h"

/* Creates the ruleset, with the files that the backend's needs and --sandbox-allow grant. */
void omr_landlock_begin(const struct omr_sandbox_config *config);
/* Grants access to all that matches a glob(3) pattern: the `allow` of struct omr_sandbox. */
void omr_landlock_allow(const char *pattern, enum omr_access access);
/* Grants access to one path, and to all beneath it. The path is not a pattern. */
void omr_landlock_allow_exactly(const char *path, enum omr_access access);
/* Confines this thread to the files that have been allowed. Fails if Linux lacks Landlock. */
bool omr_landlock_enforce(struct omr_error *err);

#endif
