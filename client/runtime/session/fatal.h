/* Ends the program after a failure. If several threads fail, only the first prints its error. */
#ifndef OMR_CLIENT_RUNTIME_SESSION_FATAL_H
#define OMR_CLIENT_RUNTIME_SESSION_FATAL_H

#include <stdatomic.h>

#include "core/util/error.h"

/* Becomes true as soon as any thread calls exit(), or main() returns. */
extern atomic_bool omr_exit_has_begun;

/* Flushes stdout if it can, prints the error as stock libomptarget would, and aborts. */
_Noreturn void omr_fatal(const struct omr_error *err);
/* Prints the error and aborts, leaving stdio's buffers alone. Safe in a signal handler. */
_Noreturn void omr_fatal_signal_safe(const struct omr_error *err);
/* Returns true if some thread has begun to end the program with an error. */
bool omr_fatal_in_progress(void);

#endif
