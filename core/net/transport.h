/*
 * The other end of a session, as its streams see it. Every packet sent to it arrives
 * exactly once and in order, however often the connection beneath is replaced.
 */
#ifndef OMR_CORE_NET_TRANSPORT_H
#define OMR_CORE_NET_TRANSPORT_H

#include "core/net/bandwidth.h"
#include "core/net/compress.h"
#include "core/net/dedup.h"
#include "core/net/replay_buffer.h"
#include "proto/constants.h"

struct omr_stream;

/* A server's cache, for one client. Neither call may block. */
struct omr_block_cache {
	/* Answers through omr_stream_finish_lookup(), but not before this returns. */
	bool (*find)(struct omr_stream *stream, uint64_t sequence, struct omr_hash hash,
		     struct omr_error *err);
	/* The hash is only what the client claims. */
	void (*keep)(struct omr_stream *stream, struct omr_hash hash, const void *bytes,
		     size_t size);
};

/* Bytes of packets, before encryption. */
struct omr_traffic {
	uint64_t sent, received;
};

struct omr_transport {
	struct omr_zmq_socket zmq;
	bool connected; /* while it is not, packets wait in the journal */
	bool resumable; /* if it is not, it need report no packets */
	struct omr_replay_buffer replay;
	uint64_t received;	 /* numbered packets */
	uint64_t unacknowledged; /* bytes of those */
	uint64_t heard_at, ping_at;
	struct omr_traffic traffic;

	uint64_t capabilities; /* that both have */
	/* With OMR_CAN_CACHE, a client has the first and a server the second. */
	struct omr_dedup *dedup;
	const struct omr_block_cache *cache;

	bool always_hash; /* whatever the link's speed */
	struct omr_bandwidth bandwidth;
	uint64_t incoming_rate; /* as the peer has measured it */
	struct omr_compressor compressor;
};

/* The greeting on `peer->zmq` is done, and the peer has `received` of our packets. */
bool omr_transport_connect(struct omr_transport *transport, uint64_t received,
			   struct omr_error *err);
void omr_transport_free(struct omr_transport *transport);

/* A lost connection is no failure of these: it only clears `connected`. */
bool omr_transport_send(struct omr_transport *transport, const Omr__Packet *packet,
			struct omr_error *err);
/* Compresses the payload if that pays. */
bool omr_transport_send_chunk(struct omr_transport *transport, const Omr__Chunk *chunk,
			      struct omr_error *err);
/* Whether streams may send more. */
bool omr_transport_has_room(const struct omr_transport *transport);
/* Pings, and sends what had to wait. Lowers `*timeout` to when it is next needed. */
void omr_transport_service(struct omr_transport *transport, uint64_t now, uint64_t *timeout);

/* Every packet after the greeting comes here first. A Ping, a Probe or an Echo needs no more. */
bool omr_transport_receive(struct omr_transport *transport, const struct omr_received *received,
			   struct omr_error *err);
/* Decompresses the payload, into memory that lasts until the next call. */
bool omr_transport_unpack_chunk(Omr__Chunk *chunk, struct omr_error *err);

/* Whether to cache what is sent to the peer, and whether to hash what a download would replace. */
bool omr_transport_caches(const struct omr_transport *transport);
bool omr_transport_hashes_downloads(const struct omr_transport *transport);

#endif
