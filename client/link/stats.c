#include "client/link/stats.h"

static void publish(_Atomic uint64_t *figure, uint64_t value)
{
	atomic_store_explicit(figure, value, memory_order_relaxed);
}

void omr_link_stats_publish(const struct omr_stream *streams, size_t count)
{
	for (const struct omr_stream *lane = streams; lane < streams + count; lane++) {
		struct omr_link_stats *link_stats = &lane->channel->state->link_stats;

		publish(&link_stats->acknowledged, lane->out.acknowledged);
		publish(&link_stats->round_trip, lane->peer->pace.quickest_echo);
		if (lane->number == 0) {
			publish(&link_stats->sent, lane->peer->traffic.sent);
			publish(&link_stats->received, lane->peer->traffic.received);
		}
	}
}
