/*
 * Waiting for work that was queued without waiting: at a clock read, so that no
 * timer shows a kernel as free, and at exit, so that no failure goes unreported.
 *
 * All of this takes no lock and allocates nothing, so it is safe in a signal handler.
 */
#ifndef OMR_CLIENT_RUNTIME_SETTLE_H
#define OMR_CLIENT_RUNTIME_SETTLE_H

#include "client/runtime/notes.h"

/* Notes that a request has returned to the program. */
void omr_believe(struct omr_device *device, uint64_t request, bool nowait);
/* After a taskwait or a barrier. */
void omr_believe_nowait_finished(void);

/* `caller` is the code that reads the clock, or NULL. A failure is left for the next call. */
void omr_settle_for_clock(const void *caller);
/* Waits for every construct that has returned, and ends the program if any of it failed. */
void omr_settle_for_exit(enum omr_manner manner, bool say_goodbye);

/* exits.c: arranges for exit() and quick_exit() to settle, after all else that they do. */
void omr_exits_watch(void);
/* Notices exit() ahead of every handler so far, among them those that unregister images. */
void omr_exits_watch_closely(void);

#endif
