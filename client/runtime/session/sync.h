/*
 * Waiting for work that was queued without waiting: at a clock read, so that no timer shows a
 * kernel as free, and before an exit or another program, so that no failure goes unreported.
 * Each of these ends the program if it learns of a failure.
 *
 * Until then they take no lock and allocate nothing, so they are safe in a signal handler.
 */
#ifndef OMR_CLIENT_RUNTIME_SESSION_SYNC_H
#define OMR_CLIENT_RUNTIME_SESSION_SYNC_H

#include "client/runtime/session/events.h"

enum omr_exit_kind {
	OMR_EXIT_NORMAL,
	OMR_EXIT_QUICK, /* or _exit(), as a watchdog would: it waits for 2 s at most */
	OMR_EXIT_EXEC,
};

/* `caller` is the code that reads the clock, or NULL. */
void omr_sync_for_clock(const void *caller);
/* A thread that joins this one may go on to read a clock. */
void omr_sync_for_thread_exit(void);
/* Before a fork, or anything else that starts a process. */
void omr_sync_for_child(void);
/* Before exit() unloads the images. Returns false if a kernel is still in the way. */
bool omr_sync_for_unloading(void);
/* Waits for the kernels that this thread knows of, and for up to 2 s for all else. */
void omr_sync_for_exit(enum omr_exit_kind exit);

/* exits.c: arranges for exit() and quick_exit() to settle, after all else that they do. */
void omr_exit_watch_quick_exit(void);
/* Notices exit() ahead of every handler so far, among them those that unregister images. */
void omr_exit_watch_exit(void);

#endif
