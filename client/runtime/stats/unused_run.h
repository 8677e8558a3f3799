/* Tells the user if a run had nothing to offload. See client/common/run_marker.h. */
#ifndef OMR_CLIENT_RUNTIME_STATS_UNUSED_RUN_H
#define OMR_CLIENT_RUNTIME_STATS_UNUSED_RUN_H

/* Records, for the whole run, that this process has registered an image. */
void omr_unused_run_cancel(void);
/*
 * Prints a notice if this is the run's first process and no process has registered an image. Safe
 * in a signal handler.
 */
void omr_unused_run_report(void);

#endif
