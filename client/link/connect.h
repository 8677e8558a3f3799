/* One try at a connection to a server: through its addresses in turn, to the end of the socket. */
#ifndef OMR_CLIENT_LINK_CONNECT_H
#define OMR_CLIENT_LINK_CONNECT_H

#include "client/common/address_book.h"
#include "core/net/zmq_socket.h"

enum omr_dial_state {
	OMR_HUNG_UP,
	OMR_DIALLING,
	OMR_SHAKING_HANDS,
	OMR_OPEN,
	/* How it has ended. What arrived before that can still be received. */
	OMR_REFUSED,
	OMR_UNANSWERED,
	OMR_MUTE,	/* something took the connection, and no more */
	OMR_BROKEN_OFF, /* which is all that a server can do if we have the wrong key for it */
	OMR_TURNED_AWAY,
	OMR_DROPPED,
};

struct omr_dial {
	/* The caller sets these, and they outlast the dial. */
	void *context;
	const struct omr_key_pair *keys;
	const struct omr_key *server;
	const omr_url_list *urls;

	enum omr_dial_state state;
	void *socket, *monitor;
	int descriptor; /* libzmq's, from the handshake on */
	bool undecided; /* it was turned away by a server that cannot read its authorised keys */
	size_t next_url;
	uint64_t since; /* of the state */
};

/* These fail only for reasons of this machine's. */
bool omr_dial_start(struct omr_dial *dial, struct omr_error *err);
/* For when the monitor is readable, and now and then until the dial is open. */
bool omr_dial_advance(struct omr_dial *dial, struct omr_error *err);

/* For an open dial: how long ago TCP last received a byte, even of an unfinished message. */
uint64_t omr_dial_silence(const struct omr_dial *dial);

/* For an open dial: how many bytes have been handed to TCP, in all. */
uint64_t omr_dial_written(const struct omr_dial *dial);
/* Returns true if nothing listens at the port that it dialled, on this very machine. */
bool omr_dial_is_refused_locally(const struct omr_dial *dial);

enum omr_listener_kind {
	OMR_LISTENER_CLOSES, /* without sending a byte, as a tunnel to nowhere does */
	OMR_LISTENER_FOREIGN,
	OMR_LISTENER_ZEROMQ,
};

/*
 * For a dial that was broken off: connects once more, and waits for the first byte. libzmq reports
 * all three kinds alike.
 */
enum omr_listener_kind omr_dial_identify(const struct omr_dial *dial);

/* Terminating the context waits for what is unsent, for at most so long. */
void omr_dial_hang_up(struct omr_dial *dial, int linger_milliseconds);

#endif
