/*
 * Publishes which of the client's code the device is running, so that the broker can tell one long
 * kernel from many short ones. None of this runs without --kernel-timeout.
 */
#ifndef OMR_SERVER_WORKER_SESSION_KERNEL_TIMEOUT_H
#define OMR_SERVER_WORKER_SESSION_KERNEL_TIMEOUT_H

#include "server/worker/session/worker.h"

/* Wraps those calls of the backend that run the client's code. Call it before the device opens. */
void omr_kernel_timeout_attach(struct omr_worker *worker);

#endif
