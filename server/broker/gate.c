#include "server/broker/gate.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "server/broker/broker.h"
#include "server/broker/log.h"

#define SETTLING_TIME OMR_SECOND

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

bool omr_gate_open(struct omr_gate *gate, void *context, const struct omr_setup *setup,
		   struct omr_error *err)
{
	gate->setup = setup;
	gate->socket = zmq_socket(context, ZMQ_REP);
	if (!gate->socket || zmq_bind(gate->socket, "inproc://zeromq.zap.01"))
		return omr_fail_errno(err, "cannot start authenticating");
	return omr_wire_set(gate->socket, ZMQ_LINGER, 0, err);
}

bool omr_gate_look_up(const struct omr_gate *gate, const struct omr_key_text *key,
		      struct omr_client_name *name, struct omr_error *err)
{
	struct omr_key parsed;

	if (!omr_key_parse(key->text, &parsed, err))
		return false;
	if (gate->setup->state.text[0])
		return omr_authorized_find(gate->setup->authorized_keys.text, &parsed, name, err);
	snprintf(name->text, sizeof(name->text), "%s",
		 omr_key_equal(&parsed, &gate->setup->only_key) ? "owner" : "");
	return true;
}

bool omr_gate_keys_changed(struct omr_gate *gate, uint64_t now)
{
	struct stat file;
	uint64_t version =
		stat(gate->setup->authorized_keys.text, &file)
			? 0
			: omr_nanoseconds(file.st_ctim) ^ file.st_ino ^ (uint64_t)file.st_size;

	if (version != gate->seen) {
		gate->seen = version;
		gate->seen_at = now;
	}
	if (gate->seen == gate->heeded || now - gate->seen_at < SETTLING_TIME)
		return false;
	gate->heeded = gate->seen;
	return true;
}

static bool has_session(const struct omr_broker *broker, const struct omr_key_text *key)
{
	const struct omr_session *session;

	TAILQ_FOREACH(session, &broker->sessions, link)
		if (strcmp(session->key.text, key->text) == 0)
			break;
	return session;
}

static bool admits(struct omr_broker *broker, const struct omr_key_text *key)
{
	struct omr_client_name name;
	struct omr_error err;

	if (!omr_gate_look_up(&broker->gate, key, &name, &err)) {
		if (has_session(broker, key))
			return true; /* to resume it: a new one is refused in the greeting */
		omr_log("refused key %s, and all others until this is mended: %s", key->text,
			err.text);
	} else if (name.text[0]) {
		return true;
	} else {
		omr_log("refused key %s: it is not authorised", key->text);
	}
	broker->refusals[OMR_REFUSED_UNAUTHORISED]++;
	return false;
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

void omr_gate_answer(struct omr_broker *broker)
{
	const struct omr_gate *gate = &broker->gate;

	for (;;) {
		struct part question[PARTS] = {0};
		struct omr_key_text word;
		struct omr_key key;
		bool admitted;

		if (!receive_question(gate->socket, question))
			return;
		memcpy(key.bytes, question[CLIENT_KEY].bytes, sizeof(key.bytes));
		word = omr_key_text(&key);
		admitted = question[CLIENT_KEY].size == sizeof(key.bytes) && admits(broker, &word);

		send_text(gate->socket, "1.0", ZMQ_SNDMORE);
		zmq_send(gate->socket, question[REQUEST_ID].bytes, question[REQUEST_ID].size,
			 ZMQ_SNDMORE);
		send_text(gate->socket, admitted ? "200" : "400", ZMQ_SNDMORE);
		send_text(gate->socket, admitted ? "OK" : "not authorised", ZMQ_SNDMORE);
		send_text(gate->socket, admitted ? word.text : "", ZMQ_SNDMORE);
		send_text(gate->socket, "", 0);
	}
}
