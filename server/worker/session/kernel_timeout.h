/*
 * For --kernel-timeout: shows the broker which of the client's code the device is running, so that
 * it can tell one long kernel from many short ones. Without a timeout none of this runs.
 */
#ifndef OMR_SERVER_WORKER_SESSION_KERNEL_TIMEOUT_H
#define OMR_SERVER_WORKER_SESSION_KERNEL_TIMEOUT_H

#include "server/worker/session/worker.h"

/* Wraps the worker's back end, before its device is opened. */
void omr_kernel_timeout_attach(struct omr_worker *worker);

#endif
