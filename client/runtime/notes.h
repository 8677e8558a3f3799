/*
 * What devices say unasked: kernels' output, notices, and the failures of
 * requests that nobody waited for. The library has no thread of its own, so
 * whichever thread calls or waits takes them, for every device.
 */
#ifndef OMR_CLIENT_RUNTIME_NOTES_H
#define OMR_CLIENT_RUNTIME_NOTES_H

#include "client/runtime/session.h"

enum omr_manner {
	OMR_CALMLY,  /* output goes through stdio, to keep its order with the program's */
	OMR_HASTILY, /* safe in a signal handler */
};

/* Never waits. Fails if a request has, or if a device is lost. */
bool omr_notes_take(struct omr_session *session, enum omr_manner manner, struct omr_error *err);

/* Takes only timings, which the program cannot notice. Returns whether another frame is next. */
bool omr_notes_take_timings(struct omr_device *device);

/* Takes the notes, then sleeps unless the pipe's event count has moved on from `seen`. */
bool omr_notes_pause(struct omr_session *session, enum omr_manner manner, uint32_t seen,
		     struct omr_error *err);
/* The same, as a port's `pause`. */
bool omr_notes_pause_port(struct omr_port *port, enum omr_port_need need, uint32_t seen,
			  struct omr_error *err);

/* Sleeps likewise, showing any progress line, and returns false if the link has died. */
bool omr_sleep(struct omr_session *session, uint32_t seen);

#endif
