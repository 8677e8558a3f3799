/*
 * Owns the server's ZeroMQ socket, and tracks the TCP connections behind it.
 *
 * libzmq hides those connections, and keeps each for as long as the client likes, with all queued
 * output and any unfinished message, however large. So the listener learns their descriptors from
 * the socket's events, and closes the connections that only cost memory. That is always safe: a
 * client with a session reconnects and resumes.
 */
#ifndef OMR_SERVER_BROKER_LISTENER_H
#define OMR_SERVER_BROKER_LISTENER_H

#include "core/config/endpoint.h"
#include "core/net/zmq_socket.h"

struct omr_listener {
	void *socket, *monitor;
	struct omr_endpoint endpoint;	      /* as bound */
	OMR_ARRAY(struct omr_tcp_conn) conns; /* by descriptor */
	size_t open_conns;
};

/* Binds the socket to `endpoint`. Close the listener even on failure. */
bool omr_listener_open(struct omr_listener *listener, void *context,
		       const struct omr_key_pair *keys, const struct omr_endpoint *endpoint,
		       struct omr_error *err);
void omr_listener_close(struct omr_listener *listener);

/* Reads the socket's events. Returns the descriptor of the next closed connection, or -1. */
int omr_listener_next_closed(struct omr_listener *listener);
/* Returns true if a Hello may be answered: once per connection, so each reply costs a handshake. */
bool omr_listener_claim_reply(struct omr_listener *listener, const struct omr_zmq_socket *zmq,
			      const struct omr_received *message);
/* Counts a received message; call it for each. `has_session` marks the connection as active. */
void omr_listener_count(struct omr_listener *listener, const struct omr_received *message,
			bool has_session);
/*
 * Returns true if TCP has received bytes on a session's connection since the last call, and if so
 * marks the connection as active. On a slow network, one message may take minutes to arrive.
 */
bool omr_listener_has_received(struct omr_listener *listener, int descriptor);
/* Closes inactive and over-buffered connections, then others until at most `most` are open. */
void omr_listener_periodic_check(struct omr_listener *listener, uint64_t now, size_t most);

#endif
