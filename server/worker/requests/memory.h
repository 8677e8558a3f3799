/* What the requests that name device addresses share. */
#ifndef OMR_SERVER_WORKER_REQUESTS_MEMORY_H
#define OMR_SERVER_WORKER_REQUESTS_MEMORY_H

#include "server/worker/session/worker.h"

/* Checks a request's spans, appends them to the worker's, and counts their bytes. */
bool omr_memory_add_spans(struct omr_worker *worker, Omr__Span *const *spans, size_t count,
			  uint64_t *bytes, struct omr_error *err);

#endif
