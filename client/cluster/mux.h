/*
 * The multiplexer: carries any number of TCP connections, and messages about the servers, over the
 * standard input and output of one ssh. That needs one login, and no port forwarding.
 *
 * Both ends are of one build, so the frames have no version. When the multiplexer breaks, so do its
 * connections; the link and the server then resend what was lost.
 */
#ifndef OMR_CLIENT_CLUSTER_MUX_H
#define OMR_CLIENT_CLUSTER_MUX_H

#include <poll.h>

#include "core/util/buffer.h"

/* Marks our lines among the output of shell start-up files and srun. common.sh has it too. */
#define OMR_LINE_MARKER "omp-remote-says "
/* What precedes the bytes of a program that the login agent has joined a socket to. */
#define OMR_CONNECTED_LINE OMR_LINE_MARKER "connected"

enum {
	OMR_MAX_SERVER_ADDRESS = 400, /* bytes for each server, in any list of a job's addresses */
	OMR_MUX_MAX_PAYLOAD = 64 << 10,
	OMR_MUX_OUTBOX_LIMIT = 256 << 10, /* small, since every connection waits behind it */
};

enum omr_mux_kind {
	/* The multiplexer handles these kinds itself. */
	OMR_MUX_PING,
	OMR_MUX_DATA,
	OMR_MUX_CLOSE,
	/* Both send these kinds, for resumable.h. */
	OMR_MUX_BYTES,
	OMR_MUX_ACKNOWLEDGE,
	/* The tunnel sends these kinds to the login agent. */
	OMR_MUX_START, /* start the servers if necessary, and report their state */
	OMR_MUX_OPEN,  /* open a connection to the server whose number is the text */
	OMR_MUX_STOP,
	/* The login agent sends these kinds to the tunnel. */
	OMR_MUX_NOTICE,	     /* a line for the user */
	OMR_MUX_READY,	     /* the servers are up, at KEY@[HOST:PORT]/NODE[,...] */
	OMR_MUX_STOP_REASON, /* why the servers have stopped or did not start */
	OMR_MUX_STOPPED,
};

struct omr_mux_message {
	enum omr_mux_kind kind;
	uint32_t connection;
	char *text;  /* valid until the next omr_mux_wait() */
	size_t size; /* of the text, without the NUL that follows it */
};

struct omr_mux {
	bool up; /* false once the multiplexer breaks, though `inbox` may still hold messages */
	int in, out;
	struct omr_buffer inbox, outbox; /* carry the login dialogue, and then frames */
	OMR_ARRAY(struct omr_mux_connection) connections;
	OMR_ARRAY(struct pollfd) polled;
	uint64_t received_at, pinged_at, timeout;
};

#define OMR_MUX_CLOSED ((struct omr_mux){.in = -1, .out = -1})

/* Starts a multiplexer that owns `in` and `out`. It notices silence well within `resume_for`. */
void omr_mux_open(struct omr_mux *mux, int in, int out, uint64_t resume_for);
void omr_mux_close(struct omr_mux *mux);

/* Takes over `socket` and forwards its bytes. If it is -1, the peer closes that connection. */
void omr_mux_add_connection(struct omr_mux *mux, uint32_t connection, int socket);
void omr_mux_send(struct omr_mux *mux, enum omr_mux_kind kind, uint32_t connection,
		  const char *text);
/* Sends a position and fewer than OMR_MUX_MAX_PAYLOAD - 8 bytes, as the text of a message. */
void omr_mux_send_bytes(struct omr_mux *mux, enum omr_mux_kind kind, uint64_t position,
			const void *bytes, size_t size);

/* Polls briefly, also for `others` (by default for input), and moves the bytes that are ready. */
void omr_mux_wait(struct omr_mux *mux, struct pollfd *others, size_t count);
/* Takes the next message. Call it after each wait until it returns false; it also sends pings. */
bool omr_mux_receive(struct omr_mux *mux, struct omr_mux_message *message);

#endif
