/*
 * Logs what the sandbox refuses to a driver, each thing once, with the way to allow it.
 * Any thread may call these.
 */
#ifndef OMR_SERVER_SUPERVISOR_DENIAL_LOG_H
#define OMR_SERVER_SUPERVISOR_DENIAL_LOG_H

/* Answers the system call that is waiting on a worker's seccomp listener. */
void omr_denial_log_syscall(const char *backend, int listener);
/* `allowance` is "read=PATH" or "write=PATH", and is only the worker's word. */
void omr_denial_log_path(const char *backend, const char *rule);

#endif
