/* What a lane's two directions, lane_in.c and lane_out.c, offer each other and lane.c. */
#ifndef OMR_CORE_NET_STREAM_INTERNAL_H
#define OMR_CORE_NET_STREAM_INTERNAL_H

#include "core/net/stream.h"

enum omr_sent {
	OMR_SENT_NOTHING,  /* or only an acknowledgement */
	OMR_SENT_PROGRESS, /* and no bytes */
	OMR_SENT_LITTLE,
	OMR_SENT_PLENTY,
};

void omr_stream_recv_deliver(struct omr_stream *stream);
bool omr_stream_recv_has_work(const struct omr_stream *stream);
void omr_stream_recv_free(struct omr_stream *stream);

/* Only ever raises `*turn`. */
bool omr_stream_send(struct omr_stream *stream, enum omr_sent *sent, struct omr_error *err);
bool omr_stream_send_handle_ack(struct omr_stream *stream, uint64_t bytes, struct omr_error *err);
bool omr_stream_send_has_work(const struct omr_stream *stream);
void omr_stream_send_free(struct omr_stream *stream);

#endif
