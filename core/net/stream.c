#include "core/net/stream.h"

#include <stdio.h>

#include "core/net/busy_poll.h"
#include "core/net/stream_internal.h"
#include "core/util/array.h"

#define DOZE (200 * OMR_MICROSECOND)
/* Each report wakes four threads, and a device that runs out of work hurries its last one. */
#define DOZE_AFTER_PROGRESS (2 * OMR_MILLISECOND)

void omr_stream_init(struct omr_stream *lane, enum omr_stream_role role, uint32_t number,
		     struct omr_channel *channel, struct omr_transport *peer)
{
	*lane = (struct omr_stream){
		.role = role, .number = number, .channel = channel, .peer = peer};
	STAILQ_INIT(&lane->out.offers);
	STAILQ_INIT(&lane->in.backlog);
}

void omr_stream_free(struct omr_stream *lane)
{
	omr_stream_recv_free(lane);
	omr_stream_send_free(lane);
}

void omr_stream_close_remote(struct omr_stream *lane, const char *reason)
{
	lane->out.closing = reason;
}

void omr_stream_close_local(struct omr_stream *lane, const char *reason)
{
	struct omr_channel_state *state = lane->channel->state;

	if (state->closed)
		return;
	snprintf(state->activity, sizeof(state->activity), "%s", reason);
	state->closed = true;
	omr_shm_wake_app(lane->channel->shm);
}

bool omr_streams_service(struct omr_shm *shm, struct omr_stream *streams, uint64_t *timeout,
			 struct omr_error *err)
{
	bool hurried = omr_shm_relay_set_awake(shm);
	enum omr_sent turn = OMR_SENT_NOTHING;

	for (size_t i = 0; i < shm->count; i++) {
		omr_stream_recv_deliver(&streams[i]);
		if (!omr_stream_send(&streams[i], &turn, err))
			return false;
	}
	if (turn == OMR_SENT_PROGRESS || turn == OMR_SENT_LITTLE) {
		/* Where small things keep coming and nobody waits, one chunk can carry many. */
		if (!hurried) {
			uint64_t doze = turn == OMR_SENT_LITTLE ? DOZE : DOZE_AFTER_PROGRESS;

			*timeout = omr_min(*timeout, omr_shm_relay_set_batching(shm) ? doze : 0);
			return true;
		}
		omr_busy_poll_record_activity();
	}
	omr_shm_relay_set_asleep(shm);
	for (size_t i = 0; i < shm->count; i++)
		if (omr_stream_recv_has_work(&streams[i]) || omr_stream_send_has_work(&streams[i]))
			*timeout = 0;
	return true;
}
