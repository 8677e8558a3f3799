/*
 * A stream is the flow-controlled network state of one channel, kept by a relay. What the
 * application side writes to the channel leaves as chunks, and the chunks that arrive reach the
 * application side in order.
 *
 * Each direction has a window in bytes, which opens only as the receiving application reads. So a
 * slow device delays no other, and a stream's memory is bounded.
 *
 * A client may offer a block by its hash. It keeps the bytes until the server has delivered the
 * block, so the server can always request them, and its cache may lose anything.
 */
#ifndef OMR_CORE_NET_STREAM_H
#define OMR_CORE_NET_STREAM_H

#include <sys/queue.h>

#include "core/ipc/shm.h"
#include "core/net/transport.h"

enum omr_stream_role {
	OMR_STREAM_CLIENT, /* receives the worker's progress and close reason */
	OMR_STREAM_SERVER, /* sends the worker's progress and close reason */
};

struct omr_stream {
	enum omr_stream_role role;
	uint32_t number; /* the device's position in Welcome.devices */
	struct omr_channel *channel;
	struct omr_transport *transport;

	struct {
		uint64_t sequence, acknowledged;
		_Atomic uint64_t bytes;	  /* a worker's monitor reads this, and in.delivered */
		uint64_t finished;	  /* the last Chunk.finished that was sent */
		const char *close_reason; /* sent after the last bytes; or NULL */
		bool terminated;	  /* sent with close_reason */
		bool closed;
		STAILQ_HEAD(, omr_block_offer) offers;
		size_t requested; /* offers whose bytes are requested, and not yet sent */
	} out;
	struct {
		uint64_t sequence, bytes, acknowledged;
		_Atomic uint64_t delivered;
		/* Chunks that wait for room in the ring, or for the bytes of a block. */
		STAILQ_HEAD(, omr_recv_chunk) backlog;
		struct omr_recv_chunk *last; /* of the backlog, unless that is empty */
		bool needs_wakeup;	     /* the application side has yet to be woken */
	} in;
};

void omr_stream_init(struct omr_stream *stream, enum omr_stream_role role, uint32_t number,
		     struct omr_channel *channel, struct omr_transport *transport);
void omr_stream_free(struct omr_stream *stream);

/* Delivers or queues a received chunk. Fails if the peer has broken the protocol. */
bool omr_stream_handle_chunk(struct omr_stream *stream, Omr__Chunk *chunk, struct omr_error *err);

/* Completes a cache lookup, and takes ownership of `bytes`, from malloc. NULL means a miss. */
bool omr_stream_finish_lookup(struct omr_stream *stream, uint64_t sequence, uint8_t *bytes,
			      size_t size, struct omr_error *err);

/*
 * Sends `reason` to the client after the worker's last bytes, and whether SIGTERM ended the worker.
 * `reason` must outlast the stream.
 */
void omr_stream_close_remote(struct omr_stream *stream, const char *reason, bool terminated);
/* Tells the application side that no more bytes will come. Keeps only the first reason. */
void omr_stream_close_local(struct omr_stream *stream, const char *reason);

/*
 * Moves a fair share of bytes on each stream of an shm, then announces the relay's sleep. Lowers
 * `*timeout`, in nanoseconds, if the relay's next poll() must be short.
 */
bool omr_streams_service(struct omr_shm *shm, struct omr_stream *streams, uint64_t *timeout,
			 struct omr_error *err);

#endif
