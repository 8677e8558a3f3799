/*
 * The wait mode `estimate`: charges each kernel to the program's clocks instead of waiting for it.
 *
 * The clocks lead real time by all the kernels' time, less what the program has really waited for
 * them. A kernel counts as its prediction until its true time comes back. In the mode `clock` the
 * predictions are made too, but only so that the report knows what `estimate` would save.
 */
#ifndef OMR_CLIENT_RUNTIME_SESSION_ESTIMATE_H
#define OMR_CLIENT_RUNTIME_SESSION_ESTIMATE_H

#include "client/runtime/session/session.h"

void omr_estimate_start(struct omr_client_session *session);
/* Charges a launch that has just been queued. Needs the session lock. */
bool omr_estimate_add_launch(struct omr_client_device *device, const Omr__Request *request,
			     bool nowait, struct omr_error *err);

/* The rest is safe in a signal handler. */

/* Returns true if a clock could do without waiting, since every launch has a prediction. */
bool omr_estimate_is_complete(const struct omr_client_session *session);
/* Charges the launches without a prediction, if they have finished. Call it at a clock read. */
void omr_estimate_catch_up(struct omr_client_session *session);
/* Corrects the clocks after a wait, so that no kernel counts twice. */
void omr_estimate_settle(struct omr_client_session *session, uint64_t waited);

#endif
