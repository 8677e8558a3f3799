/* The exit handlers that a session registers. preload/libc_exit.c has those that need none. */
#ifndef OMR_CLIENT_RUNTIME_SESSION_EXIT_WATCH_H
#define OMR_CLIENT_RUNTIME_SESSION_EXIT_WATCH_H

/* Ends the session for quick_exit() or _exit(). Safe in a signal handler. */
void omr_exit_finish_quickly(void);
/* Registers omr_exit_finish_quickly() with at_quick_exit(). */
void omr_exit_watch_quick_exit(void);
/*
 * Registers a handler that moves the session to OMR_STAGE_EXITING. It runs ahead of every exit
 * handler registered so far, among them those that unregister images.
 */
void omr_exit_watch_exit(void);

#endif
