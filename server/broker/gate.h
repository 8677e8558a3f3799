/* Who gets in: the answers to libzmq's question at each CURVE handshake (ZAP, RFC 27). */
#ifndef OMR_SERVER_BROKER_GATE_H
#define OMR_SERVER_BROKER_GATE_H

#include "server/broker/authorized.h"

struct omr_gate {
	/* The authorised keys are read for every question, so that a change needs no restart. */
	const char *state;
	struct omr_key only_key; /* takes their place if `state` is NULL */
	void *socket;
};

/* The caller has set the other members. This must precede the binding of the server's socket. */
bool omr_gate_open(struct omr_gate *gate, void *context, struct omr_error *err);
/* Answers every waiting question. An admitted connection's User-Id is its key's text. */
void omr_gate_answer(struct omr_gate *gate);

/* Logs any refusal. */
bool omr_gate_admits(const struct omr_gate *gate, const struct omr_key *key,
		     struct omr_client_name *name);

#endif
