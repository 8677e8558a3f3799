/*
 * Publishes which of the client's code the device is running, so that the monitor can tell one long
 * kernel from many short ones. Without --kernel-timeout, these functions do nothing.
 */
#ifndef OMR_SERVER_WORKER_SESSION_RUNNING_KERNEL_H
#define OMR_SERVER_WORKER_SESSION_RUNNING_KERNEL_H

#include "server/worker/session/worker.h"

/* Starts telling the monitor which kernel is running. Call it before the device opens. */
void omr_running_kernel_start(const struct omr_worker *worker);
/* Publishes what runs now that `launches` have finished. Call before they leave worker->pending. */
void omr_running_kernel_advance(uint64_t launches);
/* Publishes the worker's new activity, unless the device is still running an earlier launch. */
void omr_running_kernel_activity_changed(void);

#endif
