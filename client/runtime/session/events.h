/*
 * What devices say unasked: kernels' output, notices, and the failures of
 * requests that nobody waited for. The library has no thread of its own, so
 * whichever thread calls or waits takes them, for every device.
 */
#ifndef OMR_CLIENT_RUNTIME_SESSION_EVENTS_H
#define OMR_CLIENT_RUNTIME_SESSION_EVENTS_H

#include "client/runtime/session/session.h"

enum omr_manner {
	OMR_CALMLY,	/* output goes through stdio, to keep its order with the program's */
	OMR_IN_PASSING, /* the same, but output is left to any thread that waits for a reply */
	OMR_HASTILY,	/* safe in a signal handler */
};

/* Never waits. Fails if a request has, or if a device is lost that owes something. */
bool omr_notes_take(struct omr_session *session, enum omr_manner manner, struct omr_error *err);

bool omr_notes_pending(const struct omr_device *device);
/* Fails with the reason why the device's channel was closed. */
bool omr_notes_fail_closed(const struct omr_device *device, struct omr_error *err);

/* Takes the notes, then sleeps unless the pipe's event count has moved on from `seen`. */
bool omr_notes_pause(struct omr_session *session, enum omr_manner manner, uint32_t seen,
		     struct omr_error *err);
/* The same, as a port's `pause`. */
bool omr_notes_pause_port(struct omr_port *port, enum omr_port_need need, uint32_t seen,
			  struct omr_error *err);

#endif
