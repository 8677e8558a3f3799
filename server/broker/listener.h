/*
 * The server's socket, and the TCP connections behind it.
 *
 * libzmq hides those, and keeps one for as long as its peer likes, with all that is queued for it
 * and with any unfinished message, however large. So the listener learns their descriptors from
 * the socket's monitor, and hangs up on those that only cost memory. That is always safe: a client
 * with a session dials again and resumes.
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

/* It needs closing even on failure. */
bool omr_listener_open(struct omr_listener *listener, void *context,
		       const struct omr_key_pair *keys, const struct omr_endpoint *endpoint,
		       struct omr_error *err);
void omr_listener_close(struct omr_listener *listener);

/* Reads the monitor. Gives the descriptor that a closed connection had, or -1 if there is none. */
int omr_listener_next_closed(struct omr_listener *listener);
/* True only once for each connection, so that a session or a refusal costs a handshake. */
bool omr_listener_claim_reply(struct omr_listener *listener, const struct omr_zmq_socket *zmq,
			      const struct omr_received *message);
/* For everything received. A connection is `useful` while it serves a session. */
void omr_listener_count(struct omr_listener *listener, const struct omr_received *message,
			bool has_session);
/*
 * For a session's connection: returns whether TCP has received bytes since the last call, which
 * makes it useful. On a slow link, one message may take minutes to arrive.
 */
bool omr_listener_has_received(struct omr_listener *listener, int descriptor);
/* Hangs up on the useless and the greedy, and on more if over `most` are open. */
void omr_listener_periodic_check(struct omr_listener *listener, uint64_t now, size_t most);

#endif
