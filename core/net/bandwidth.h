/*
 * How fast one direction of a connection is, which decides whether hashing and
 * compression pay. The sender slips probes in among its bytes, and times their echoes.
 *
 * A probe that met no queue shows only that the link is at least so fast. One that
 * queued shows the link's true rate.
 */
#ifndef OMR_CORE_NET_BANDWIDTH_H
#define OMR_CORE_NET_BANDWIDTH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	OMR_MAX_PROBES = 64
};

/* All zero is a link of which nothing is known, and which is taken to be slow. */
struct omr_bandwidth {
	uint64_t rate; /* in bytes a second */
	uint64_t min_round_trip;
	uint64_t sent, probed, echoed; /* bytes: in all, at the last probe, at the last echo */
	uint64_t saved;		       /* by compression, since a probe last queued */
	uint64_t probes, echoes;
	struct omr_probe {
		uint64_t time, sent, echoed;
	} in_flight[OMR_MAX_PROBES];
};

/* Counts bytes that have been sent in the place of `plain` bytes. */
void omr_bandwidth_count(struct omr_bandwidth *bandwidth, size_t sent, size_t plain);
/* If this returns true, the caller must send a probe. */
bool omr_bandwidth_begin_probe(struct omr_bandwidth *bandwidth, uint64_t now);
/* Echoes come in the order of their probes. Returns false if none was due. */
bool omr_bandwidth_handle_echo(struct omr_bandwidth *bandwidth, uint64_t now);

/* On a faster link the bytes arrive as soon as a disk could supply them. */
static inline bool omr_hashing_pays(uint64_t rate)
{
	return rate <= 150000000;
}

#endif
