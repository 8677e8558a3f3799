/*
 * Tells the client why a CPU kernel is about to end this process: where it was, and what it
 * touched. The broker reports the signal itself, since a crash may leave a worker unable to.
 */
#ifndef OMR_SERVER_WORKER_SESSION_CRASH_H
#define OMR_SERVER_WORKER_SESSION_CRASH_H

#include "core/util/text.h"
#include "server/worker/session/worker.h"

/* Installs the signal handlers. */
void omr_crash_watch(const struct omr_worker *worker);
/* Implements `abort` of struct omr_settings. */
__attribute__((noreturn)) void omr_crash_abort(const char *reason);

/* Completes "the address is ..." from the mapped data, or returns "" if nothing is near it. */
struct omr_text omr_crash_describe_address(const struct omr_worker *worker, uint64_t address);

#endif
