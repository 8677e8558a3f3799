/* Tracks unfinished launches, to publish the device's progress and name a kernel that faults. */
#ifndef OMR_SERVER_WORKER_SESSION_PENDING_LAUNCHES_H
#define OMR_SERVER_WORKER_SESSION_PENDING_LAUNCHES_H

#include "server/worker/session/worker.h"

/* Queues a launch of `kernel` for the current request, and records it as pending. */
bool omr_pending_launches_start(struct omr_worker *worker, const struct omr_symbol *kernel,
				struct omr_launch *launch, struct omr_error *err);
/* Publishes the device's progress. With `wait`, first waits for all its work and its output. */
bool omr_pending_launches_check(struct omr_worker *worker, bool wait, struct omr_error *err);

#endif
