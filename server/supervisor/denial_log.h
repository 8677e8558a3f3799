/*
 * Logs each system call or file that the sandbox denies to a driver, once, with the option that
 * would allow it. Any thread may call these functions.
 */
#ifndef OMR_SERVER_SUPERVISOR_DENIAL_LOG_H
#define OMR_SERVER_SUPERVISOR_DENIAL_LOG_H

#include <stdbool.h>

/* Responds to the system call that waits on a worker's seccomp listener, and logs a denial. */
void omr_denial_log_syscall(const char *backend, int listener);
/* Logs the untrusted "read=PATH" or "write=PATH" that a worker sent. Returns false if none came. */
bool omr_denial_log_path(const char *backend, int socket);

#endif
