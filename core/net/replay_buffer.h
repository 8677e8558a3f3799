/*
 * The packets that have been sent, or wait to be, and that the peer has not yet
 * reported. When a connection ends, libzmq drops what was under way without a
 * word; the next connection starts again from the first packet that is still here.
 */
#ifndef OMR_CORE_NET_REPLAY_BUFFER_H
#define OMR_CORE_NET_REPLAY_BUFFER_H

#include "core/net/zmq_socket.h"

/* All zero is empty. */
struct omr_journal {
	struct omr_journal_entry *first, *last;
	struct omr_journal_entry *unsent; /* on this connection; or NULL */
	uint64_t forgotten;		  /* how many packets came before `first` */
	uint64_t sent;			  /* the most that any connection can have carried */
	uint64_t memory;		  /* that the entries hold */
};

bool omr_journal_add(struct omr_journal *journal, const Omr__Packet *packet, struct omr_error *err);
/* Sends what the wire will take, and adds its size to `*bytes`. */
enum omr_departure omr_journal_send(struct omr_journal *journal, const struct omr_wire *wire,
				    uint64_t *bytes);

/* The peer has this many packets, at least. Fails if it cannot. */
bool omr_journal_forget(struct omr_journal *journal, uint64_t received, struct omr_error *err);
/* The peer has exactly this many, and the rest must be sent again. */
bool omr_journal_rewind(struct omr_journal *journal, uint64_t received, struct omr_error *err);
void omr_journal_free(struct omr_journal *journal);

#endif
