#include "client/link/stats.h"

static void publish(_Atomic uint64_t *counter, uint64_t value)
{
	atomic_store_explicit(counter, value, memory_order_relaxed);
}

void omr_link_stats_publish(const struct omr_stream *streams, size_t count)
{
	for (const struct omr_stream *stream = streams; stream < streams + count; stream++) {
		struct omr_link_stats *link_stats = &stream->channel->state->link_stats;

		publish(&link_stats->acknowledged, stream->out.acknowledged);
		publish(&link_stats->round_trip, stream->transport->bandwidth.min_round_trip);
		if (stream->number == 0) {
			publish(&link_stats->sent, stream->transport->traffic.sent);
			publish(&link_stats->received, stream->transport->traffic.received);
		}
	}
}
