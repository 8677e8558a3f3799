/* How a thread waits for a device: it sleeps, and handles events meanwhile. */
#ifndef OMR_CLIENT_RUNTIME_SESSION_WAIT_H
#define OMR_CLIENT_RUNTIME_SESSION_WAIT_H

#include "client/runtime/session/events.h"

/* Handles all events, then sleeps unless omr_shm_events() has moved on from `seen`. */
bool omr_wait_sleep(struct omr_client_session *session, enum omr_output_mode mode, uint32_t seen,
		    struct omr_error *err);
/* Ends a wait that omr_stats_begin_wait() began. Safe in a signal handler. */
void omr_wait_end(struct omr_client_session *session, const struct omr_wait *wait);
/* A framer's `wait`: handles events, then sleeps once. Fails if sending on a closed channel. */
bool omr_wait_for_framer(struct omr_framer *framer, enum omr_framer_need need, uint32_t seen,
			 struct omr_error *err);

#endif
