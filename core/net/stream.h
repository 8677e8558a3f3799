/*
 * One device's numbered stream, as a relay sees it: what the local end writes
 * leaves as chunks, and chunks that arrive reach the local end, in order.
 *
 * Each direction has a window in bytes, which only the far end's reading opens.
 * So a slow device holds up no other, and a lane's memory is bounded.
 *
 * A client may offer a block by its hash. It keeps the bytes until the server has
 * passed the block on, so the server can always ask, and its cache may lose anything.
 */
#ifndef OMR_CORE_NET_STREAM_H
#define OMR_CORE_NET_STREAM_H

#include <sys/queue.h>

#include "core/ipc/shm.h"
#include "core/net/transport.h"

enum omr_lane_role {
	OMR_LANE_CLIENT, /* hears of progress, and of the worker's end */
	OMR_LANE_SERVER, /* tells of them */
};

struct omr_lane {
	enum omr_lane_role role;
	uint32_t number;
	struct omr_channel *channel;
	struct omr_peer *peer;

	struct {
		uint64_t sequence, bytes, acknowledged;
		uint64_t finished;
		const char *closing; /* the reason, until all before it has been sent */
		bool closed;
		STAILQ_HEAD(, omr_offer_made) offers;
		size_t wanted; /* of those, and not yet sent */
	} out;
	struct {
		uint64_t sequence, bytes, delivered, acknowledged;
		STAILQ_HEAD(, omr_parcel) backlog; /* what does not fit the ring, or is not here */
		struct omr_parcel *last;	   /* of those, if there are any */
		bool stirred; /* the local end has yet to be woken for something */
	} in;
};

void omr_lane_init(struct omr_lane *lane, enum omr_lane_role role, uint32_t number,
		   struct omr_channel *channel, struct omr_peer *peer);
void omr_lane_free(struct omr_lane *lane);

/* These fail if the peer has broken the stream's rules. */
bool omr_lane_take_chunk(struct omr_lane *lane, Omr__Chunk *chunk, struct omr_error *err);
bool omr_lane_take_want(struct omr_lane *lane, uint64_t sequence, struct omr_error *err);

/* The cache's answer: bytes from malloc, which this takes over, or NULL for a miss. */
bool omr_lane_resolve(struct omr_lane *lane, uint64_t sequence, uint8_t *bytes, size_t size,
		      struct omr_error *err);

/* A server's lane passes the reason on after the worker's last bytes. It must outlast the lane. */
void omr_lane_close_remote(struct omr_lane *lane, const char *reason);
/* Tells the local end that nothing more will come. The first reason stands. */
void omr_lane_close_local(struct omr_lane *lane, const char *reason);

/*
 * Moves a fair share on each of a pipe's lanes and readies the pipe for the relay's poll(),
 * lowering `*timeout` (in nanoseconds) if that must be short.
 */
bool omr_lanes_tend(struct omr_pipe *pipe, struct omr_lane *lanes, uint64_t *timeout,
		    struct omr_error *err);

#endif
