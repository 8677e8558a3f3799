/*
 * A connect attempt owns the socket of one connection to a server, from connect() until it is
 * closed. It tries the server's addresses in turn, and never reconnects by itself.
 *
 *    State        Next state   Or it ends as
 *    CLOSED       CONNECTING   -
 *    CONNECTING   HANDSHAKING  REFUSED or TIMEOUT, at the last address
 *    HANDSHAKING  OPEN         HANDSHAKE_TIMEOUT, HANDSHAKE_FAILED or AUTH_FAILED
 *    OPEN         -            DROPPED
 *
 * omr_connect_close() leads from any state to CLOSED.
 */
#ifndef OMR_CLIENT_LINK_CONNECT_H
#define OMR_CLIENT_LINK_CONNECT_H

#include "client/common/address_book.h"
#include "core/net/zmq_socket.h"

enum omr_connect_state {
	OMR_CONNECT_CLOSED,
	OMR_CONNECT_CONNECTING,
	OMR_CONNECT_HANDSHAKING,
	OMR_CONNECT_OPEN,
	/* In the states below the attempt has ended. Earlier packets can still be received. */
	OMR_CONNECT_REFUSED,
	OMR_CONNECT_TIMEOUT,
	OMR_CONNECT_HANDSHAKE_TIMEOUT, /* the connection was accepted, but not answered */
	OMR_CONNECT_HANDSHAKE_FAILED,  /* also the result of a wrong server key */
	OMR_CONNECT_AUTH_FAILED,
	OMR_CONNECT_DROPPED,
};

struct omr_connect_attempt {
	/* The caller sets these four fields, whose targets must outlast the attempt. */
	void *context;
	const struct omr_key_pair *keys;
	const struct omr_key *server;
	const omr_url_list *urls;

	enum omr_connect_state state;
	void *socket, *monitor;
	int descriptor;	      /* libzmq's TCP socket, from the handshake on */
	bool keys_unreadable; /* AUTH_FAILED because the server cannot read its authorised keys */
	size_t next_url;
	uint64_t since; /* when `state` was entered */
};

/* Starts to connect. Fails only for a local reason; `state` gives the network's outcome. */
bool omr_connect_start(struct omr_connect_attempt *attempt, struct omr_error *err);
/* Advances the attempt. Call on monitor events, and often until OPEN. Only local errors fail it. */
bool omr_connect_advance(struct omr_connect_attempt *attempt, struct omr_error *err);

/* Returns how long ago the open connection received a byte, even of an unfinished message. */
uint64_t omr_connect_idle_time(const struct omr_connect_attempt *attempt);

/* Returns how many bytes libzmq has handed to TCP on the open connection. */
uint64_t omr_connect_bytes_written(const struct omr_connect_attempt *attempt);
/* Returns true if the connection was refused at a loopback address. */
bool omr_connect_is_refused_locally(const struct omr_connect_attempt *attempt);

enum omr_listener_kind {
	OMR_LISTENER_CLOSES,  /* sends nothing, like a tunnel with no server behind it */
	OMR_LISTENER_FOREIGN, /* speaks some other protocol */
	OMR_LISTENER_ZEROMQ,
};

/*
 * Finds out what listens at the port, after OMR_CONNECT_HANDSHAKE_FAILED, because libzmq reports
 * all three kinds alike. Connects once more, and blocks until the first byte or a timeout.
 */
enum omr_listener_kind omr_connect_identify_listener(const struct omr_connect_attempt *attempt);

/* Closes the socket. zmq_ctx_term() then waits up to `linger_milliseconds` for unsent packets. */
void omr_connect_close(struct omr_connect_attempt *attempt, int linger_milliseconds);

#endif
