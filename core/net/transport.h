/*
 * A transport carries the packets of one session between link and broker. Each packet reaches the
 * peer exactly once and in order, however often the connection is replaced.
 */
#ifndef OMR_CORE_NET_TRANSPORT_H
#define OMR_CORE_NET_TRANSPORT_H

#include "core/net/bandwidth.h"
#include "core/net/compress.h"
#include "core/net/dedup.h"
#include "core/net/replay_buffer.h"
#include "proto/constants.h"

struct omr_stream;

/* The server's block cache, as one session's streams use it. Neither call may block. */
struct omr_block_cache {
	/* Starts a lookup, which calls omr_stream_finish_lookup() only after this returns. */
	bool (*find)(struct omr_stream *stream, uint64_t sequence, struct omr_hash hash,
		     struct omr_error *err);
	/* Stores a block. The hash comes from the client or its worker, and is not verified. */
	void (*keep)(struct omr_stream *stream, struct omr_hash hash, const void *bytes,
		     size_t size);
};

/* Counts bytes of packets, before encryption. */
struct omr_traffic {
	uint64_t sent, received;
};

struct omr_transport {
	struct omr_zmq_socket zmq;
	bool connected; /* while false, packets wait in the replay buffer */
	struct omr_replay_buffer replay;
	uint64_t received;	    /* how many numbered packets have arrived */
	uint64_t unacknowledged;    /* bytes received since the last acknowledgement */
	uint64_t heard_at, ping_at; /* when the last packet came; when the next Ping is due */
	struct omr_traffic traffic;

	/* If the session uses the cache, a client has `dedup` and a server has `cache`. */
	struct omr_dedup *dedup;
	const struct omr_block_cache *cache;

	bool always_hash; /* hash blocks whatever the network's speed */
	struct omr_bandwidth bandwidth;
	uint64_t incoming_rate; /* the bandwidth from the peer, as the peer has measured it */
	struct omr_compressor compressor;
};

/* Fails with OMR_ERR_MISMATCH, and names both releases, unless the protocols are the same. */
bool omr_transport_check_protocol(const char *client_release, uint32_t client_protocol,
				  const char *server_release, uint32_t server_protocol,
				  struct omr_error *err);

/* Starts to use the connection, after Hello and Welcome. Resends packets after `received`. */
bool omr_transport_connect(struct omr_transport *transport, uint64_t received,
			   struct omr_error *err);
void omr_transport_free(struct omr_transport *transport);

/* Queues a chunk, compressed if that pays, and sends it if the connection is up. */
bool omr_transport_send_chunk(struct omr_transport *transport, Omr__Chunk chunk,
			      struct omr_error *err);
/* Returns true if the replay buffer has room for streams to send more chunks. */
bool omr_transport_has_room(const struct omr_transport *transport);
/* Sends any Ping that is due, and queued packets. Lowers `*timeout` to when it must run again. */
void omr_transport_service(struct omr_transport *transport, uint64_t now, uint64_t *timeout);

/* Returns true for the kinds of packet that a transport carries: Chunk, Ping, Probe and Echo. */
bool omr_transport_carries(const Omr__Packet *packet);
/*
 * Counts a Chunk, Ping, Probe or Echo, and applies its acknowledgement. Leaves only a chunk for the
 * caller to handle, with its payload decompressed into memory that lasts until the next call.
 */
bool omr_transport_receive(struct omr_transport *transport, const struct omr_received *received,
			   struct omr_error *err);

/* Returns true if the blocks that this side sends should be hashed for the cache. */
bool omr_transport_caches(const struct omr_transport *transport);
/* Returns true if it pays to hash the host bytes that a download would replace. */
bool omr_transport_hashes_downloads(const struct omr_transport *transport);

#endif
