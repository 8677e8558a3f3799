#include "core/net/bandwidth.h"

#include "core/util/array.h"
#include "core/util/clock.h"

enum {
	PROBE_INTERVAL = 256 << 10,
	RECONSIDER_AFTER = 32 << 20,
};

void omr_bandwidth_count(struct omr_bandwidth *bandwidth, size_t sent, size_t plain)
{
	bandwidth->sent += sent;
	bandwidth->saved += plain - sent;
	/* Compression may be what hides a faster network, so raise the estimate to test that. */
	if (bandwidth->saved >= RECONSIDER_AFTER) {
		bandwidth->saved = 0;
		bandwidth->rate = omr_min(2 * bandwidth->rate, UINT32_MAX);
	}
}

bool omr_bandwidth_begin_probe(struct omr_bandwidth *bandwidth, uint64_t now)
{
	/* The first probe goes ahead of all data, and so times the bare round trip. */
	if ((bandwidth->probes && bandwidth->sent - bandwidth->probed < PROBE_INTERVAL) ||
	    bandwidth->probes - bandwidth->echoes == OMR_MAX_PROBES)
		return false;
	bandwidth->in_flight[bandwidth->probes++ % OMR_MAX_PROBES] =
		(struct omr_probe){now, bandwidth->sent, bandwidth->echoed};
	bandwidth->probed = bandwidth->sent;
	return true;
}

bool omr_bandwidth_handle_echo(struct omr_bandwidth *bandwidth, uint64_t now)
{
	const struct omr_probe *probe = &bandwidth->in_flight[bandwidth->echoes % OMR_MAX_PROBES];
	uint64_t elapsed = omr_max(now - probe->time, OMR_MICROSECOND), sample;

	if (bandwidth->echoes == bandwidth->probes)
		return false;
	if (bandwidth->echoes++ == 0 || elapsed < bandwidth->min_round_trip)
		bandwidth->min_round_trip = elapsed;
	sample = (probe->sent - probe->echoed) * (OMR_SECOND / OMR_MICROSECOND) /
		 (elapsed / OMR_MICROSECOND);
	bandwidth->echoed = probe->sent;

	if (elapsed > 2 * bandwidth->min_round_trip + OMR_MILLISECOND) {
		/* Lower the rate by steps: a busy processor delays an echo just as a queue does. */
		bandwidth->rate -= bandwidth->rate / 8;
		bandwidth->saved = 0;
	}
	bandwidth->rate = omr_max(bandwidth->rate, sample);
	return true;
}
