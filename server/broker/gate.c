#include "server/broker/gate.h"

#include <stdio.h>
#include <string.h>
#include <zmq.h>

#include "core/array.h"
#include "core/stream/wire.h"
#include "server/broker/log.h"

enum question_part {
	VERSION,
	REQUEST_ID,
	DOMAIN,
	ADDRESS,
	ROUTING_ID,
	MECHANISM,
	CLIENT_KEY,
	PARTS
};

struct part {
	char bytes[256];
	size_t size;
};

bool omr_gate_open(struct omr_gate *gate, void *context, struct omr_error *err)
{
	gate->socket = zmq_socket(context, ZMQ_REP);
	if (!gate->socket || zmq_bind(gate->socket, "inproc://zeromq.zap.01"))
		return omr_fail_errno(err, "cannot start authenticating");
	return omr_wire_set(gate->socket, ZMQ_LINGER, 0, err);
}

bool omr_gate_admits(const struct omr_gate *gate, const struct omr_key *key,
		     struct omr_client_name *name)
{
	struct omr_error err;

	if (!gate->state) {
		snprintf(name->text, sizeof(name->text), "%s",
			 omr_key_equal(key, &gate->only_key) ? "owner" : "");
	} else if (!omr_authorized_find(gate->state, key, name, &err)) {
		omr_log("refused key %s, and all others until this is mended: %s",
			omr_key_text(key).text, err.text);
		return false;
	}
	if (!name->text[0])
		omr_log("refused key %s: it is not authorised", omr_key_text(key).text);
	return name->text[0];
}

static bool receive_question(void *socket, struct part question[PARTS])
{
	int more = 1;

	for (size_t i = 0, size = sizeof(more); more; i++) {
		struct part extra, *part = i < PARTS ? &question[i] : &extra;
		int got = zmq_recv(socket, part->bytes, sizeof(part->bytes), ZMQ_DONTWAIT);

		if (got < 0)
			return false;
		part->size = omr_min((size_t)got, sizeof(part->bytes));
		zmq_getsockopt(socket, ZMQ_RCVMORE, &more, &size);
	}
	return true;
}

static void send_text(void *socket, const char *text, int flags)
{
	zmq_send(socket, text, strlen(text), flags);
}

void omr_gate_answer(struct omr_gate *gate)
{
	for (;;) {
		struct part question[PARTS] = {0};
		struct omr_client_name name;
		struct omr_key key;
		bool admitted;

		if (!receive_question(gate->socket, question))
			return;
		memcpy(key.bytes, question[CLIENT_KEY].bytes, sizeof(key.bytes));
		admitted = question[CLIENT_KEY].size == sizeof(key.bytes) &&
			   omr_gate_admits(gate, &key, &name);

		send_text(gate->socket, "1.0", ZMQ_SNDMORE);
		zmq_send(gate->socket, question[REQUEST_ID].bytes, question[REQUEST_ID].size,
			 ZMQ_SNDMORE);
		send_text(gate->socket, admitted ? "200" : "400", ZMQ_SNDMORE);
		send_text(gate->socket, admitted ? "OK" : "not authorised", ZMQ_SNDMORE);
		send_text(gate->socket, admitted ? omr_key_text(&key).text : "", ZMQ_SNDMORE);
		send_text(gate->socket, "", 0);
	}
}
