/* The functions that stream.c, stream_recv.c and stream_send.c share. */
#ifndef OMR_CORE_NET_STREAM_INTERNAL_H
#define OMR_CORE_NET_STREAM_INTERNAL_H

#include "core/net/stream.h"

/* How much one turn of the relay has sent, in increasing order. It decides whether to batch. */
enum omr_sent {
	OMR_SENT_NOTHING,  /* or only an acknowledgement */
	OMR_SENT_PROGRESS, /* Chunk.finished or Chunk.closed, without bytes */
	OMR_SENT_LITTLE,
	OMR_SENT_PLENTY,
};

/* Moves received chunks to the ring while they fit, and wakes the application side if needed. */
void omr_stream_recv_deliver(struct omr_stream *stream);
bool omr_stream_recv_has_work(const struct omr_stream *stream);
void omr_stream_recv_free(struct omr_stream *stream);

/* Adds the channel and an acknowledgement to a chunk, and sends it. */
bool omr_stream_send_chunk(struct omr_stream *stream, Omr__Chunk chunk, struct omr_error *err);
/* Marks an offered block to be sent. Fails if the block is not on offer. */
bool omr_stream_send_handle_request(struct omr_stream *stream, uint64_t sequence,
				    struct omr_error *err);
/* Sends a few chunks. The level `*sent` becomes the higher of its old value and this call's. */
bool omr_stream_send(struct omr_stream *stream, enum omr_sent *sent, struct omr_error *err);
/* Records that the peer has acknowledged the stream's first `bytes`, and frees their offers. */
bool omr_stream_send_handle_ack(struct omr_stream *stream, uint64_t bytes, struct omr_error *err);
bool omr_stream_send_has_work(const struct omr_stream *stream);
void omr_stream_send_free(struct omr_stream *stream);

#endif
