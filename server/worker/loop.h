/* The request loop: it receives each request, calls its handler, and sends the reply or failure. */
#ifndef OMR_SERVER_WORKER_LOOP_H
#define OMR_SERVER_WORKER_LOOP_H

#include "server/worker/session/worker.h"

/* Serves one session's device. Returns true if the session ended, false if the worker failed. */
bool omr_worker_serve(const struct omr_backend *backend, uint32_t index, const char *device_id,
		      const struct omr_policy *policy);

#endif
