#include "client/link/stats.h"

static void publish(_Atomic uint64_t *figure, uint64_t value)
{
	atomic_store_explicit(figure, value, memory_order_relaxed);
}

void omr_tally_publish(const struct omr_lane *lanes, size_t count)
{
	for (const struct omr_lane *lane = lanes; lane < lanes + count; lane++) {
		struct omr_tally *tally = &lane->channel->state->tally;

		publish(&tally->acknowledged, lane->out.acknowledged);
		publish(&tally->round_trip, lane->peer->pace.quickest_echo);
		if (lane->number == 0) {
			publish(&tally->sent, lane->peer->traffic.sent);
			publish(&tally->received, lane->peer->traffic.received);
		}
	}
}
