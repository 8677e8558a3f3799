/* The other end of a connection, as its lanes see it: what it can do, and how fast it is reached.
 */
#ifndef OMR_CORE_STREAM_PEER_H
#define OMR_CORE_STREAM_PEER_H

#include "core/blocks/offers.h"
#include "core/blocks/pace.h"
#include "core/blocks/squeeze.h"
#include "core/stream/protocol.h"
#include "core/stream/wire.h"

struct omr_lane;

/* A server's cache, for one client. Neither call may block. */
struct omr_block_cache {
	/* Answers through omr_lane_resolve(), but not before this returns. */
	bool (*find)(struct omr_lane *lane, uint64_t sequence, struct omr_hash hash,
		     struct omr_error *err);
	/* The hash is only what the client claims. */
	void (*keep)(struct omr_lane *lane, struct omr_hash hash, const void *bytes, size_t size);
};

struct omr_peer {
	struct omr_wire wire;
	uint64_t capabilities; /* that both have */
	/* With OMR_CAN_CACHE, a client has the first and a server the second. */
	struct omr_offerer *offerer;
	const struct omr_block_cache *cache;

	bool always_hash; /* whatever the link's speed */
	struct omr_pace pace;
	uint64_t incoming_rate; /* as the peer has measured it */
	struct omr_squeezer squeezer;
};

/* Whether to cache what is sent to the peer, and whether to hash what a download would replace. */
bool omr_peer_caches(const struct omr_peer *peer);
bool omr_peer_hashes_downloads(const struct omr_peer *peer);

/* Compresses the payload if that pays. */
bool omr_peer_send_chunk(struct omr_peer *peer, const Omr__Chunk *chunk, struct omr_error *err);
/* Undoes that, into memory that lasts until the next call. */
bool omr_peer_unpack_chunk(Omr__Chunk *chunk, struct omr_error *err);

/* For a Probe or an Echo. */
bool omr_peer_take_timing(struct omr_peer *peer, const Omr__Packet *packet, struct omr_error *err);

#endif
