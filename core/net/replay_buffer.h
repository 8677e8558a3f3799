/*
 * The packets that have been sent, or wait to be, and that the peer has not yet
 * reported. When a connection ends, libzmq drops what was under way without a
 * word; the next connection starts again from the first packet that is still here.
 */
#ifndef OMR_CORE_NET_REPLAY_BUFFER_H
#define OMR_CORE_NET_REPLAY_BUFFER_H

#include "core/net/zmq_socket.h"

/* All zero is empty. */
struct omr_replay_buffer {
	struct omr_replay_entry *first, *last;
	struct omr_replay_entry *unsent; /* on this connection; or NULL */
	uint64_t acknowledged;		 /* how many packets came before `first` */
	uint64_t sent;			 /* the most that any connection can have carried */
	uint64_t memory;		 /* that the entries hold */
};

bool omr_replay_buffer_add(struct omr_replay_buffer *buffer, const Omr__Packet *packet,
			   struct omr_error *err);
/* Sends what the wire will take, and adds its size to `*bytes`. */
enum omr_send_status omr_replay_buffer_send(struct omr_replay_buffer *buffer,
					    const struct omr_zmq_socket *zmq, uint64_t *bytes);

/* The peer has this many packets, at least. Fails if it cannot. */
bool omr_replay_buffer_acknowledge(struct omr_replay_buffer *buffer, uint64_t received,
				   struct omr_error *err);
/* The peer has exactly this many, and the rest must be sent again. */
bool omr_replay_buffer_rewind(struct omr_replay_buffer *buffer, uint64_t received,
			      struct omr_error *err);
void omr_replay_buffer_free(struct omr_replay_buffer *buffer);

#endif
