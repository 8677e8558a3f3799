#include "core/net/bandwidth.h"

#include "core/util/array.h"
#include "core/util/clock.h"

enum {
	PROBE_INTERVAL = 256 << 10,
	RECONSIDER_AFTER = 32 << 20,
};

void omr_bandwidth_count(struct omr_bandwidth *pace, size_t sent, size_t plain)
{
	pace->sent += sent;
	pace->spared += plain - sent;
	/* Compression may be all that keeps the link from showing how fast it is. */
	if (pace->spared >= RECONSIDER_AFTER) {
		pace->spared = 0;
		pace->rate = omr_min(2 * pace->rate, UINT32_MAX);
	}
}

bool omr_bandwidth_begin_probe(struct omr_bandwidth *pace, uint64_t now)
{
	/* The first one goes ahead of everything, and so times the bare round trip. */
	if ((pace->probes && pace->sent - pace->probed < PROBE_INTERVAL) ||
	    pace->probes - pace->echoes == OMR_MAX_PROBES)
		return false;
	pace->in_flight[pace->probes++ % OMR_MAX_PROBES] =
		(struct omr_probe){now, pace->sent, pace->echoed};
	pace->probed = pace->sent;
	return true;
}

bool omr_bandwidth_handle_echo(struct omr_bandwidth *pace, uint64_t now)
{
	const struct omr_probe *probe = &pace->in_flight[pace->echoes % OMR_MAX_PROBES];
	uint64_t elapsed = omr_max(now - probe->time, OMR_MICROSECOND), sample;

	if (pace->echoes == pace->probes)
		return false;
	if (pace->echoes++ == 0 || elapsed < pace->quickest_echo)
		pace->quickest_echo = elapsed;
	sample = (probe->sent - probe->echoed) * (OMR_SECOND / OMR_MICROSECOND) /
		 (elapsed / OMR_MICROSECOND);
	pace->echoed = probe->sent;

	if (elapsed > 2 * pace->quickest_echo + OMR_MILLISECOND) {
		/* By steps, since a busy processor delays an echo just as a queue does. */
		pace->rate -= pace->rate / 8;
		pace->spared = 0;
	}
	pace->rate = omr_max(pace->rate, sample);
	return true;
}
