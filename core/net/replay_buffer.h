/*
 * A replay buffer owns the packets, sent or not, that the peer has not yet acknowledged. When a
 * connection ends, libzmq silently drops the packets in flight. The next connection starts again
 * from the first packet in the buffer.
 */
#ifndef OMR_CORE_NET_REPLAY_BUFFER_H
#define OMR_CORE_NET_REPLAY_BUFFER_H

#include "core/net/zmq_socket.h"

/* The packets that the peer has not yet acknowledged. A zeroed buffer is empty. */
struct omr_replay_buffer {
	struct omr_replay_entry *first, *last;
	struct omr_replay_entry *unsent; /* the next to send on this connection, or NULL */
	uint64_t acknowledged;		 /* how many packets came before `first` */
	uint64_t sent;			 /* the highest packet number sent on any connection */
	uint64_t memory;		 /* bytes that the entries hold */
};

bool omr_replay_buffer_add(struct omr_replay_buffer *buffer, const Omr__Packet *packet,
			   struct omr_error *err);
/* Sends unsent packets until the socket takes no more, and adds their size to `*bytes`. */
enum omr_send_status omr_replay_buffer_send(struct omr_replay_buffer *buffer,
					    const struct omr_zmq_socket *zmq, uint64_t *bytes);

/* Frees the packets up to number `received`. Fails if fewer than that have been sent. */
bool omr_replay_buffer_acknowledge(struct omr_replay_buffer *buffer, uint64_t received,
				   struct omr_error *err);
/* Frees the packets up to number `received`, and marks all the others as unsent. */
bool omr_replay_buffer_rewind(struct omr_replay_buffer *buffer, uint64_t received,
			      struct omr_error *err);
void omr_replay_buffer_free(struct omr_replay_buffer *buffer);

#endif
