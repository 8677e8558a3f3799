#include "core/net/stream.h"

#include <stdio.h>

#include "core/net/busy_poll.h"
#include "core/net/stream_internal.h"
#include "core/util/array.h"

#define DOZE (200 * OMR_MICROSECOND)
/* Each report wakes four threads, and a device that runs out of work hurries its last one. */
#define DOZE_AFTER_PROGRESS (2 * OMR_MILLISECOND)

void omr_lane_init(struct omr_lane *lane, enum omr_lane_role role, uint32_t number,
		   struct omr_channel *channel, struct omr_peer *peer)
{
	*lane = (struct omr_lane){.role = role, .number = number, .channel = channel, .peer = peer};
	STAILQ_INIT(&lane->out.offers);
	STAILQ_INIT(&lane->in.backlog);
}

void omr_lane_free(struct omr_lane *lane)
{
	omr_lane_in_free(lane);
	omr_lane_out_free(lane);
}

void omr_lane_close_remote(struct omr_lane *lane, const char *reason)
{
	lane->out.closing = reason;
}

void omr_lane_close_local(struct omr_lane *lane, const char *reason)
{
	struct omr_channel_state *state = lane->channel->state;

	if (state->closed)
		return;
	snprintf(state->remark, sizeof(state->remark), "%s", reason);
	state->closed = true;
	omr_pipe_wake_end(lane->channel->pipe);
}

bool omr_lanes_tend(struct omr_pipe *pipe, struct omr_lane *lanes, uint64_t *timeout,
		    struct omr_error *err)
{
	bool hurried = omr_pipe_relay_wakes(pipe);
	enum omr_turn turn = OMR_SENT_NOTHING;

	for (size_t i = 0; i < pipe->count; i++) {
		omr_lane_in_deliver(&lanes[i]);
		if (!omr_lane_out_send(&lanes[i], &turn, err))
			return false;
	}
	if (turn == OMR_SENT_PROGRESS || turn == OMR_SENT_LITTLE) {
		/* Where small things keep coming and nobody waits, one chunk can carry many. */
		if (!hurried) {
			uint64_t doze = turn == OMR_SENT_LITTLE ? DOZE : DOZE_AFTER_PROGRESS;

			*timeout = omr_min(*timeout, omr_pipe_relay_dozes(pipe) ? doze : 0);
			return true;
		}
		omr_vigil_note_exchange();
	}
	omr_pipe_relay_sleeps(pipe);
	for (size_t i = 0; i < pipe->count; i++)
		if (omr_lane_in_has_work(&lanes[i]) || omr_lane_out_has_work(&lanes[i]))
			*timeout = 0;
	return true;
}
