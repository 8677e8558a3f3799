#include "client/reporter/clock_offset.h"

#include "core/util/array.h"

/* Bounds cross only when the clocks have drifted, and then the newer one is right. */

void omr_clock_offset_add_outgoing(struct omr_clock_offset *skew, uint64_t sent_here,
				   uint64_t seen_there)
{
	int64_t most = (int64_t)seen_there - (int64_t)sent_here;

	if (most < skew->most)
		skew->most = most;
	if (most < skew->least)
		skew->least = most;
}

void omr_clock_offset_add_incoming(struct omr_clock_offset *skew, uint64_t sent_there,
				   uint64_t seen_here)
{
	int64_t least = (int64_t)sent_there - (int64_t)seen_here;

	if (least > skew->least)
		skew->least = least;
	if (least > skew->most)
		skew->most = least;
}

uint64_t omr_clock_offset_convert(const struct omr_clock_offset *skew, uint64_t round_trip,
				  uint64_t there)
{
	uint64_t doubt = omr_min((uint64_t)(skew->most - skew->least), round_trip);
	int64_t here = (int64_t)there - skew->least - (int64_t)(doubt / 2);

	return here > 0 ? (uint64_t)here : 0;
}
