/* One try at a connection to a server: through its addresses in turn, to the end of the socket. */
#ifndef OMR_CLIENT_LINK_CONNECT_H
#define OMR_CLIENT_LINK_CONNECT_H

#include "client/common/address_book.h"
#include "core/net/zmq_socket.h"

enum omr_connect_state {
	OMR_CONNECT_CLOSED,
	OMR_CONNECT_CONNECTING,
	OMR_CONNECT_HANDSHAKING,
	OMR_CONNECT_OPEN,
	/* How it has ended. What arrived before that can still be received. */
	OMR_CONNECT_REFUSED,
	OMR_CONNECT_TIMEOUT,
	OMR_CONNECT_HANDSHAKE_TIMEOUT, /* something took the connection, and no more */
	OMR_CONNECT_HANDSHAKE_FAILED,  /* which is all that a server can do if we have the wrong key
					  for it */
	OMR_CONNECT_AUTH_FAILED,
	OMR_CONNECT_DROPPED,
};

struct omr_connect_attempt {
	/* The caller sets these, and they outlast the dial. */
	void *context;
	const struct omr_key_pair *keys;
	const struct omr_key *server;
	const omr_url_list *urls;

	enum omr_connect_state state;
	void *socket, *monitor;
	int descriptor;	      /* libzmq's, from the handshake on */
	bool keys_unreadable; /* it was turned away by a server that cannot read its authorised keys
			       */
	size_t next_url;
	uint64_t since; /* of the state */
};

/* These fail only for reasons of this machine's. */
bool omr_connect_start(struct omr_connect_attempt *attempt, struct omr_error *err);
/* For when the monitor is readable, and now and then until the dial is open. */
bool omr_connect_advance(struct omr_connect_attempt *attempt, struct omr_error *err);

/* For an open dial: how long ago TCP last received a byte, even of an unfinished message. */
uint64_t omr_connect_idle_time(const struct omr_connect_attempt *attempt);

/* For an open dial: how many bytes have been handed to TCP, in all. */
uint64_t omr_connect_bytes_written(const struct omr_connect_attempt *attempt);
/* Returns true if nothing listens at the port that it dialled, on this very machine. */
bool omr_connect_is_refused_locally(const struct omr_connect_attempt *attempt);

enum omr_listener_kind {
	OMR_LISTENER_CLOSES, /* without sending a byte, as a tunnel to nowhere does */
	OMR_LISTENER_FOREIGN,
	OMR_LISTENER_ZEROMQ,
};

/*
 * For a dial that was broken off: connects once more, and waits for the first byte. libzmq reports
 * all three kinds alike.
 */
enum omr_listener_kind omr_connect_identify_listener(const struct omr_connect_attempt *attempt);

/* Terminating the context waits for what is unsent, for at most so long. */
void omr_connect_close(struct omr_connect_attempt *attempt, int linger_milliseconds);

#endif
