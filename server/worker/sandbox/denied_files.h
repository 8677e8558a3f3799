/*
 * Tells the warden which files a driver was refused, since Landlock tells nobody. The worker
 * stands in for libc's ways of opening a file, which misses those that libc opens for itself.
 */
#ifndef OMR_SERVER_WORKER_SANDBOX_DENIED_FILES_H
#define OMR_SERVER_WORKER_SANDBOX_DENIED_FILES_H

#include "plugins/backend.h"

/* From now on reports them, except for the profile's optional files. */
void omr_denied_files_start(const struct omr_sandbox_needs *profile);

#endif
