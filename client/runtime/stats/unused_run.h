/* Telling the user of a run that had nothing to offload: see client/common/run_marker.h. */
#ifndef OMR_CLIENT_RUNTIME_STATS_UNUSED_RUN_H
#define OMR_CLIENT_RUNTIME_STATS_UNUSED_RUN_H

/* Notes, for the whole run, that this process has registered an image. */
void omr_unused_run_cancel(void);
/* Says so if this is the run's first process, and none has. Safe in a signal handler. */
void omr_unused_run_report(void);

#endif
