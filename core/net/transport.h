/*
 * The other end of a session, as its lanes see it. Every packet sent to it arrives
 * exactly once and in order, however often the connection beneath is replaced.
 */
#ifndef OMR_CORE_NET_TRANSPORT_H
#define OMR_CORE_NET_TRANSPORT_H

#include "core/net/bandwidth.h"
#include "core/net/compress.h"
#include "core/net/dedup.h"
#include "core/net/replay_buffer.h"
#include "proto/constants.h"

struct omr_lane;

/* A server's cache, for one client. Neither call may block. */
struct omr_block_cache {
	/* Answers through omr_lane_resolve(), but not before this returns. */
	bool (*find)(struct omr_lane *lane, uint64_t sequence, struct omr_hash hash,
		     struct omr_error *err);
	/* The hash is only what the client claims. */
	void (*keep)(struct omr_lane *lane, struct omr_hash hash, const void *bytes, size_t size);
};

/* Bytes of packets, before encryption. */
struct omr_traffic {
	uint64_t sent, received;
};

struct omr_peer {
	struct omr_wire wire;
	bool connected; /* while it is not, packets wait in the journal */
	bool resumable; /* if it is not, it need report no packets */
	struct omr_journal journal;
	uint64_t received;   /* numbered packets */
	uint64_t unreported; /* bytes of those */
	uint64_t heard_at, ping_at;
	struct omr_traffic traffic;

	uint64_t capabilities; /* that both have */
	/* With OMR_CAN_CACHE, a client has the first and a server the second. */
	struct omr_offerer *offerer;
	const struct omr_block_cache *cache;

	bool always_hash; /* whatever the link's speed */
	struct omr_pace pace;
	uint64_t incoming_rate; /* as the peer has measured it */
	struct omr_squeezer squeezer;
};

/* The greeting on `peer->wire` is done, and the peer has `received` of our packets. */
bool omr_peer_connect(struct omr_peer *peer, uint64_t received, struct omr_error *err);
void omr_peer_free(struct omr_peer *peer);

/* A lost connection is no failure of these: it only clears `connected`. */
bool omr_peer_send(struct omr_peer *peer, const Omr__Packet *packet, struct omr_error *err);
/* Compresses the payload if that pays. */
bool omr_peer_send_chunk(struct omr_peer *peer, const Omr__Chunk *chunk, struct omr_error *err);
/* Whether lanes may send more. */
bool omr_peer_has_room(const struct omr_peer *peer);
/* Pings, and sends what had to wait. Lowers `*timeout` to when it is next needed. */
void omr_peer_tend(struct omr_peer *peer, uint64_t now, uint64_t *timeout);

/* Every packet after the greeting comes here first. A Ping, a Probe or an Echo needs no more. */
bool omr_peer_take(struct omr_peer *peer, const struct omr_delivery *delivery,
		   struct omr_error *err);
/* Decompresses the payload, into memory that lasts until the next call. */
bool omr_peer_unpack_chunk(Omr__Chunk *chunk, struct omr_error *err);

/* Whether to cache what is sent to the peer, and whether to hash what a download would replace. */
bool omr_peer_caches(const struct omr_peer *peer);
bool omr_peer_hashes_downloads(const struct omr_peer *peer);

#endif
