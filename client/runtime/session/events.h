/*
 * Handles the events that devices send unasked: kernels' output, notices, timings, and the failures
 * of requests that nobody waited for. The library has no thread of its own, so whichever thread
 * calls or waits handles them, for every device.
 */
#ifndef OMR_CLIENT_RUNTIME_SESSION_EVENTS_H
#define OMR_CLIENT_RUNTIME_SESSION_EVENTS_H

#include "client/runtime/session/session.h"

enum omr_output_mode {
	OMR_OUTPUT_STDIO,	   /* through stdio, to keep its order with the program's */
	OMR_OUTPUT_UNLESS_AWAITED, /* as STDIO, but left to any thread awaiting a reply */
	OMR_OUTPUT_SIGNAL_SAFE,	   /* with write(), which is safe in a signal handler */
};

/*
 * Handles all pending events, without waiting for more. Fails if a request has failed, or if a
 * device is lost that still owes a reply or a kernel's outcome.
 */
bool omr_events_handle(struct omr_client_session *session, enum omr_output_mode mode,
		       struct omr_error *err);

/* Returns true if the next frame from the device is an event. */
bool omr_events_pending(const struct omr_client_device *device);
/* Fails with the reason why the device's channel was closed. */
bool omr_events_fail_closed(const struct omr_client_device *device, struct omr_error *err);

#endif
