/*
 * Estimates the bandwidth of one direction of a connection, which decides whether hashing and
 * compression pay. The sender puts probes among its chunks, and times their echoes.
 *
 * A probe that met no queue gives only a lower bound. A probe that queued gives the true rate.
 */
#ifndef OMR_CORE_NET_BANDWIDTH_H
#define OMR_CORE_NET_BANDWIDTH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	OMR_MAX_PROBES = 64
};

/* An estimate of a connection's speed in one direction. If zeroed, the network counts as slow. */
struct omr_bandwidth {
	uint64_t rate; /* in bytes a second */
	uint64_t min_round_trip;
	uint64_t sent, probed, echoed; /* bytes: in all, at the last probe, at the last echo */
	uint64_t saved;		       /* bytes saved by compression since a probe last queued */
	uint64_t probes, echoes;
	struct omr_probe {
		uint64_t time, sent, echoed;
	} in_flight[OMR_MAX_PROBES];
};

/* Records that `sent` bytes were sent, which were `plain` bytes before compression. */
void omr_bandwidth_count(struct omr_bandwidth *bandwidth, size_t sent, size_t plain);
/* Returns true if a bandwidth probe is due, and records it as sent. The caller must send it. */
bool omr_bandwidth_begin_probe(struct omr_bandwidth *bandwidth, uint64_t now);
/* Updates the estimate with the echo of the oldest probe. Returns false if no echo was due. */
bool omr_bandwidth_handle_echo(struct omr_bandwidth *bandwidth, uint64_t now);

/* Returns true for a slow network. A fast one delivers bytes as soon as a disk cache could. */
static inline bool omr_hashing_pays(uint64_t rate)
{
	return rate <= 150000000;
}

#endif
