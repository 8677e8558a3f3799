#include "core/net/stream.h"

#include <stdio.h>

#include "core/net/busy_poll.h"
#include "core/net/stream_internal.h"
#include "core/util/array.h"

/* Small frames gather for this long at first, and up to four times as long while they keep coming.
 */
#define BATCH_DATA_TIME (200 * OMR_MICROSECOND)
#define LONGEST_BATCH_DATA_TIME (4 * BATCH_DATA_TIME)
/*
 * Progress is reported at most this often, because each report wakes four threads. The last report
 * is not delayed: a worker that runs out of work flushes it.
 */
#define BATCH_PROGRESS_TIME (2 * OMR_MILLISECOND)

/* Tells the application side what to hash, since only the relay knows the network's speed. */
static void publish_hashing(const struct omr_stream *stream)
{
	struct omr_channel_state *state = stream->channel->state;
	bool blocks = omr_transport_caches(stream->transport);
	bool downloads = omr_transport_hashes_downloads(stream->transport);

	/* A needless store would take the cache line from the application side on every turn. */
	if (state->hash_blocks != blocks || state->link.hash_downloads != downloads) {
		state->hash_blocks = blocks;
		state->link.hash_downloads = downloads;
	}
}

void omr_stream_init(struct omr_stream *stream, enum omr_stream_role role, uint32_t number,
		     struct omr_channel *channel, struct omr_transport *transport)
{
	*stream = (struct omr_stream){
		.role = role, .number = number, .channel = channel, .transport = transport};
	STAILQ_INIT(&stream->out.offers);
	STAILQ_INIT(&stream->in.backlog);
	publish_hashing(stream);
}

void omr_stream_free(struct omr_stream *stream)
{
	omr_stream_recv_free(stream);
	omr_stream_send_free(stream);
}

void omr_stream_close_remote(struct omr_stream *stream, const char *reason, bool terminated)
{
	stream->out.close_reason = reason;
	stream->out.terminated = terminated;
}

void omr_stream_close_local(struct omr_stream *stream, const char *reason)
{
	struct omr_channel_state *state = stream->channel->state;

	if (state->closed)
		return;
	snprintf(state->link.close_reason, sizeof(state->link.close_reason), "%s", reason);
	state->closed = true;
	omr_shm_wake_app(stream->channel->shm);
}

bool omr_streams_service(struct omr_shm *shm, struct omr_stream *streams, uint64_t *timeout,
			 struct omr_error *err)
{
	bool flush = omr_shm_relay_set_awake(shm);
	enum omr_sent sent = OMR_SENT_NOTHING;

	for (size_t i = 0; i < shm->count; i++) {
		publish_hashing(&streams[i]);
		omr_stream_recv_deliver(&streams[i]);
		if (!omr_stream_send(&streams[i], &sent, err))
			return false;
	}
	shm->batch_time = sent == OMR_SENT_LITTLE && !flush
				  ? omr_min(omr_max(2 * shm->batch_time, BATCH_DATA_TIME),
					    LONGEST_BATCH_DATA_TIME)
				  : 0;
	if (sent == OMR_SENT_PROGRESS || sent == OMR_SENT_LITTLE) {
		/* Unless a thread waits for them, let small frames gather into one chunk. */
		if (!flush) {
			uint64_t batch_time =
				sent == OMR_SENT_LITTLE ? shm->batch_time : BATCH_PROGRESS_TIME;

			*timeout =
				omr_min(*timeout, omr_shm_relay_set_batching(shm) ? batch_time : 0);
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
