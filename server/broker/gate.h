/* Who gets in: the answers to libzmq's question at each CURVE handshake (ZAP, RFC 27). */
#ifndef OMR_SERVER_BROKER_GATE_H
#define OMR_SERVER_BROKER_GATE_H

#include "server/broker/authorized.h"
#include "server/broker/options.h"

struct omr_broker;

struct omr_gate {
	const struct omr_setup *setup;
	void *socket;
	uint64_t seen, heeded; /* versions of the authorised keys */
	uint64_t seen_at;
};

/* This must precede the binding of the server's socket. */
bool omr_gate_open(struct omr_gate *gate, void *context, const struct omr_setup *setup,
		   struct omr_error *err);
/* Answers every waiting question. An admitted connection's User-Id is its key's text. */
void omr_gate_answer(struct omr_broker *broker);

/* Reads the authorised keys every time, so that a change needs no restart. */
bool omr_gate_look_up(const struct omr_gate *gate, const struct omr_key_text *key,
		      struct omr_client_name *name, struct omr_error *err);
/* True once for each change to them, when it has stood a while: an editor may be halfway. */
bool omr_gate_keys_changed(struct omr_gate *gate, uint64_t now);

#endif
