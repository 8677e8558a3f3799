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

enum omr_stream_role {
	OMR_STREAM_CLIENT, /* hears of progress, and of the worker's end */
	OMR_STREAM_SERVER, /* tells of them */
};

struct omr_stream {
	enum omr_stream_role role;
	uint32_t number;
	struct omr_channel *channel;
	struct omr_transport *transport;

	struct {
		uint64_t sequence, bytes, acknowledged;
		uint64_t finished;
		const char *close_reason; /* the reason, until all before it has been sent */
		bool closed;
		STAILQ_HEAD(, omr_block_offer) offers;
		size_t requested; /* of those, and not yet sent */
	} out;
	struct {
		uint64_t sequence, bytes, delivered, acknowledged;
		STAILQ_HEAD(, omr_recv_chunk)
		backlog;		     /* what does not fit the ring, or is not here */
		struct omr_recv_chunk *last; /* of those, if there are any */
		bool needs_wakeup;	     /* the local end has yet to be woken for something */
	} in;
};

void omr_stream_init(struct omr_stream *stream, enum omr_stream_role role, uint32_t number,
		     struct omr_channel *channel, struct omr_transport *transport);
void omr_stream_free(struct omr_stream *stream);

/* These fail if the peer has broken the stream's rules. */
bool omr_stream_handle_chunk(struct omr_stream *stream, Omr__Chunk *chunk, struct omr_error *err);
bool omr_stream_handle_block_request(struct omr_stream *stream, uint64_t sequence,
				     struct omr_error *err);

/* The cache's answer: bytes from malloc, which this takes over, or NULL for a miss. */
bool omr_stream_finish_lookup(struct omr_stream *stream, uint64_t sequence, uint8_t *bytes,
			      size_t size, struct omr_error *err);

/* A server's lane passes the reason on after the worker's last bytes. It must outlast the lane. */
void omr_stream_close_remote(struct omr_stream *stream, const char *reason);
/* Tells the local end that nothing more will come. The first reason stands. */
void omr_stream_close_local(struct omr_stream *stream, const char *reason);

/*
 * Moves a fair share on each of a shm's streams and readies the shm for the relay's poll(),
 * lowering `*timeout` (in nanoseconds) if that must be short.
 */
bool omr_streams_service(struct omr_shm *shm, struct omr_stream *streams, uint64_t *timeout,
			 struct omr_error *err);

#endif
