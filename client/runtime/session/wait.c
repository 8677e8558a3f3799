#include "client/runtime/session/wait.h"

#include <string.h>

#include "client/runtime/session/estimate.h"

/* How long a dead link can go unnoticed. */
#define LINK_CHECK_INTERVAL (250 * OMR_MILLISECOND)
#define LINK_IS_GONE                  \
	"the link (" OMR_LINK_PROGRAM \
	") was killed, or the program closed its socket; the session is lost"

/* Closes the channels, as the link would have if it had ended by itself. */
static void close_channels(struct omr_client_session *session, enum omr_output_mode mode)
{
	if (atomic_exchange(&session->link_is_gone, true))
		return;
	/* Without a goodbye, the servers would keep the devices for the session to resume. */
	if (mode != OMR_OUTPUT_SIGNAL_SAFE)
		omr_link_send_goodbye(&session->link);
	for (uint32_t i = 0; i < session->device_count; i++) {
		struct omr_channel_state *state = session->devices[i].framer.channel->state;

		if (!state->closed)
			strcpy(state->link.close_reason, LINK_IS_GONE);
		state->closed = true;
	}
}

bool omr_wait_sleep(struct omr_client_session *session, enum omr_output_mode mode, uint32_t seen,
		    struct omr_error *err)
{
	struct omr_shm *shm = &session->link.shm;

	if (!omr_events_handle(session, mode, err))
		return false;
	omr_progress_show(&session->stats.progress);
	if (!omr_shm_sleep(shm, seen, LINK_CHECK_INTERVAL) && omr_shm_relay_is_gone(shm))
		close_channels(session, mode);
	return true;
}

void omr_wait_end(struct omr_client_session *session, const struct omr_wait *wait)
{
	omr_estimate_settle(session, omr_stats_end_wait(&session->stats, wait));
}

bool omr_wait_for_framer(struct omr_framer *framer, enum omr_framer_need need, uint32_t seen,
			 struct omr_error *err)
{
	struct omr_client_device *device = OMR_CONTAINER(framer, struct omr_client_device, framer);

	if (need == OMR_FRAMER_NEED_ROOM && framer->channel->state->closed &&
	    !omr_events_pending(device))
		return omr_events_fail_closed(device, err);
	if (need == OMR_FRAMER_NEED_ROOM && !device->stalled_at)
		device->stalled_at = omr_stats_begin_wait(&device->session->stats);
	return omr_wait_sleep(device->session, OMR_OUTPUT_STDIO, seen, err);
}
