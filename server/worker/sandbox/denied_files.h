/*
 * Tells the monitor which files a driver was denied, since Landlock tells nobody. The worker
 * interposes open(), fopen() and opendir(), and so misses the files that libc opens for itself.
 */
#ifndef OMR_SERVER_WORKER_SANDBOX_DENIED_FILES_H
#define OMR_SERVER_WORKER_SANDBOX_DENIED_FILES_H

#include "plugins/backend.h"

/* Starts reporting denied files, except for the backend's optional files. */
void omr_denied_files_start(const struct omr_sandbox_needs *needs);

#endif
