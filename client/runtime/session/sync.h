/*
 * Waits for requests that have returned early: at a clock read, so that no timer shows a kernel as
 * free, and before an exit or a new process, so that no failure goes unreported.
 *
 * Each omr_sync_for_*() function ends the program if it learns of a failure. Until then it takes
 * no lock and allocates nothing, so it is safe in a signal handler.
 */
#ifndef OMR_CLIENT_RUNTIME_SESSION_SYNC_H
#define OMR_CLIENT_RUNTIME_SESSION_SYNC_H

#include "client/runtime/session/session.h"

enum omr_exit_kind {
	OMR_EXIT_NORMAL,
	OMR_EXIT_QUICK, /* quick_exit() or _exit(), as from a watchdog: waits for 2 s at most */
	OMR_EXIT_EXEC,
};

/* Waits for work that the thread assumes done. `caller` is the code reading a clock, or NULL. */
void omr_sync_for_clock(const void *caller);
/* Waits for the work that the thread assumes finished, before the thread starts a process. */
void omr_sync_for_child(void);
/* Waits for devices' work before exit() unloads the images. Returns false if some is unfinished. */
bool omr_sync_for_unloading(void);
/*
 * Waits for the kernels that the thread knows of, and for up to 2 s for all other work. Then ends
 * the session, except before an exec.
 */
void omr_sync_for_exit(enum omr_exit_kind kind);

/* Records that the thread offloads, and makes it wait for its work when it ends. May allocate. */
void omr_sync_watch_thread(void);
/* Records that the thread is about to enter a barrier, a taskwait or a parallel region. */
void omr_sync_before_join(void);
/* Records that the thread has left a barrier, a taskwait or a parallel region. */
void omr_sync_after_join(void);

#endif
