/*
 * Joins a socket here to one at the multiplexer's other end, and loses no byte when ssh drops. Each
 * end keeps what it has sent until the other has written it to its socket, and sends it again
 * after a new login.
 */
#ifndef OMR_CLIENT_CLUSTER_RESUMABLE_H
#define OMR_CLIENT_CLUSTER_RESUMABLE_H

#include "client/cluster/mux.h"

/* Positions count bytes from the start. The end of the input counts as one more. */
struct omr_resumable {
	int socket; /* or -1 if there is none yet */

	struct omr_buffer kept; /* begins at `acknowledged` */
	uint64_t acknowledged, sent;
	bool input_ended;

	struct omr_buffer backlog; /* begins at `delivered` */
	uint64_t delivered, reported;
	bool peer_ended;
};

#define OMR_RESUMABLE_CLOSED ((struct omr_resumable){.socket = -1})

/* Sends again what may have been lost. Call it for each new multiplexer. */
void omr_resumable_restart(struct omr_resumable *resumable);
/* Moves what it can between socket and multiplexer, and returns what to poll for next. */
struct pollfd omr_resumable_service(struct omr_resumable *resumable, struct omr_mux *mux);
/* Takes a message from the multiplexer, and ignores the kinds that are not its own. */
void omr_resumable_receive(struct omr_resumable *resumable, struct omr_mux *mux,
			   const struct omr_mux_message *message);

#endif
