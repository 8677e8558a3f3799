#include "client/reporter/clock_offset.h"

#include "core/util/array.h"

/* The two bounds cross only when the clocks have drifted, and then the newer bound is right. */

void omr_clock_offset_add_outgoing(struct omr_clock_offset *offset, uint64_t client_sent,
				   uint64_t server_seen)
{
	int64_t most = (int64_t)server_seen - (int64_t)client_sent;

	if (most < offset->most)
		offset->most = most;
	if (most < offset->least)
		offset->least = most;
}

void omr_clock_offset_add_incoming(struct omr_clock_offset *offset, uint64_t server_sent,
				   uint64_t client_seen)
{
	int64_t least = (int64_t)server_sent - (int64_t)client_seen;

	if (least > offset->least)
		offset->least = least;
	if (least > offset->most)
		offset->most = least;
}

uint64_t omr_clock_offset_convert(const struct omr_clock_offset *offset, uint64_t round_trip,
				  uint64_t server_time)
{
	uint64_t uncertainty = omr_min((uint64_t)(offset->most - offset->least), round_trip);
	int64_t client_time = (int64_t)server_time - offset->least - (int64_t)(uncertainty / 2);

	return client_time > 0 ? (uint64_t)client_time : 0;
}
