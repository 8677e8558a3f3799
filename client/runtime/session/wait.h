/* How a thread waits for a device: it sleeps, handles events meanwhile, and counts the time. */
#ifndef OMR_CLIENT_RUNTIME_SESSION_WAIT_H
#define OMR_CLIENT_RUNTIME_SESSION_WAIT_H

#include "client/runtime/session/events.h"

/* Starts timing a wait, and returns the time. Safe in a signal handler. */
uint64_t omr_wait_begin(struct omr_client_session *session);
/* Adds a finished wait to the stats, the log and the report. Safe in a signal handler. */
void omr_wait_end(struct omr_client_session *session, uint64_t began, enum omr_wait_reason reason,
		  const char *location);

/* Handles all events, then sleeps unless omr_shm_events() has moved on from `seen`. */
bool omr_wait_sleep(struct omr_client_session *session, enum omr_output_mode mode, uint32_t seen,
		    struct omr_error *err);
/* The `wait` callback of a device's framer: sleeps as omr_wait_sleep() does. */
bool omr_wait_for_framer(struct omr_framer *framer, enum omr_framer_need need, uint32_t seen,
			 struct omr_error *err);

#endif
