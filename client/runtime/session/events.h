/*
 * What devices say unasked: kernels' output, notices, and the failures of
 * requests that nobody waited for. The library has no thread of its own, so
 * whichever thread calls or waits takes them, for every device.
 */
#ifndef OMR_CLIENT_RUNTIME_SESSION_EVENTS_H
#define OMR_CLIENT_RUNTIME_SESSION_EVENTS_H

#include "client/runtime/session/session.h"

enum omr_output_mode {
	OMR_OUTPUT_STDIO, /* output goes through stdio, to keep its order with the program's */
	OMR_OUTPUT_UNLESS_AWAITED, /* the same, but output is left to any thread that waits for a
				      reply */
	OMR_OUTPUT_SIGNAL_SAFE,	   /* safe in a signal handler */
};

/* Never waits. Fails if a request has, or if a device is lost that owes something. */
bool omr_events_handle(struct omr_client_session *session, enum omr_output_mode mode,
		       struct omr_error *err);

bool omr_events_pending(const struct omr_client_device *device);
/* Fails with the reason why the device's channel was closed. */
bool omr_events_fail_closed(const struct omr_client_device *device, struct omr_error *err);

#endif
