/*
 * Tells the warden which files a driver was refused, since Landlock tells nobody. The worker
 * stands in for libc's ways of opening a file, which misses those that libc opens for itself.
 */
#ifndef OMR_SERVER_WORKER_SANDBOX_COMPLAINTS_H
#define OMR_SERVER_WORKER_SANDBOX_COMPLAINTS_H

void omr_complaints_start(void);

#endif
