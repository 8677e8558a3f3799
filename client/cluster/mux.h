/*
 * The trunk: any number of TCP connections, and news of the servers, over the standard input and
 * output of one ssh. That needs one login, and no leave to forward ports.
 *
 * Both ends are of one build, so the frames have no version. When the trunk breaks, so do its
 * connections; the link and the server make up for what was lost.
 */
#ifndef OMR_CLIENT_CLUSTER_MUX_H
#define OMR_CLIENT_CLUSTER_MUX_H

#include <poll.h>

#include "core/util/buffer.h"

/* Sets our lines apart from whatever start-up files and srun print. The scripts have it too. */
#define OMR_LINE_MARKER "omp-remote-says "

enum omr_mux_kind {
	/* The trunk takes these itself. */
	OMR_MUX_PING,
	OMR_MUX_DATA,
	OMR_MUX_CLOSE,
	/* To the keeper. */
	OMR_MUX_START, /* the servers, if need be, and say how they are */
	OMR_MUX_OPEN,  /* a connection, to the server whose number is the text */
	OMR_MUX_STOP,
	/* To the tunnel. */
	OMR_MUX_NOTICE,	     /* for the user */
	OMR_MUX_READY,	     /* ADDRESS[,...] */
	OMR_MUX_STOP_REASON, /* why the servers are of no more use */
	OMR_MUX_STOPPED,
};

struct omr_mux_message {
	enum omr_mux_kind kind;
	uint32_t connection;
	char *text; /* lasts until the next wait */
};

struct omr_mux {
	bool up; /* false from the moment that it breaks, though messages may remain */
	int in, out;
	struct omr_buffer inbox, outbox; /* before the first message, these may carry anything */
	OMR_ARRAY(struct omr_mux_connection) connections;
	OMR_ARRAY(struct pollfd) polled;
	uint64_t received_at, pinged_at, timeout;
};

#define OMR_MUX_CLOSED ((struct omr_mux){.in = -1, .out = -1})

/* It owns the descriptors from now on, and notices a silence well within `resume_for`. */
void omr_mux_open(struct omr_mux *mux, int in, int out, uint64_t resume_for);
void omr_mux_close(struct omr_mux *mux);

/* Carries a socket's bytes, and owns it. Given -1, it has the other end close the connection. */
void omr_mux_add_connection(struct omr_mux *mux, uint32_t connection, int socket);
void omr_mux_send(struct omr_mux *mux, enum omr_mux_kind kind, uint32_t connection,
		  const char *text);

/* Moves what bytes it can, sleeping for a moment unless one of the caller's descriptors stirs. */
void omr_mux_wait(struct omr_mux *mux, struct pollfd *others, size_t count);
/* Call it after each wait, until it has no more. It also sends pings, and notices silence. */
bool omr_mux_receive(struct omr_mux *mux, struct omr_mux_message *message);

#endif
