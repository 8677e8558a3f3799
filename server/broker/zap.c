#include "server/broker/zap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/auth/key_reader.h"
#include "server/broker/broker.h"
#include "server/common/log.h"

#define PATIENCE OMR_SECOND

enum question_part {
	ROUTE,
	DELIMITER,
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
	char bytes[64];
	size_t size;
};

struct omr_zap_request {
	struct part route, id;
	struct omr_key key;
	uint64_t check, asked_at;
};

/* The status codes of ZAP, which reach the client. */
enum verdict {
	ADMITTED = 200,
	UNAUTHORISED = 400,
	UNDECIDED = 500,
};

static bool load_keys(struct omr_zap *zap, const struct omr_static_options *fixed,
		      struct omr_error *err)
{
	struct omr_authorized_key owner = {fixed->only_key, {"owner"}};

	zap->key_reader = -1;
	if (!fixed->state.text[0])
		return omr_array_push(&zap->keys.clients, owner, err);
	omr_authorized_keys_read(fixed->authorized_keys.text, &zap->keys);
	zap->key_reader = omr_key_reader_start(fixed->authorized_keys.text, err);
	return zap->key_reader >= 0;
}

bool omr_zap_open(struct omr_zap *zap, void *context, const struct omr_static_options *fixed,
		  struct omr_error *err)
{
	zap->socket = zmq_socket(context, ZMQ_ROUTER);
	if (!zap->socket || zmq_bind(zap->socket, "inproc://zeromq.zap.01"))
		return omr_fail_errno(err, "cannot start authenticating");
	return omr_zmq_set(zap->socket, ZMQ_LINGER, 0, err) && load_keys(zap, fixed, err);
}

void omr_zap_close(struct omr_zap *zap)
{
	omr_zmq_close(zap->socket, NULL);
	omr_authorized_keys_free(&zap->keys);
	free(zap->questions.at);
}

bool omr_zap_look_up(const struct omr_zap *zap, const struct omr_key_text *key,
		     struct omr_client_name *name, struct omr_error *err)
{
	struct omr_key parsed;

	if (!omr_key_parse(key->text, &parsed, err))
		return false;
	*name = omr_authorized_keys_name(&zap->keys, &parsed);
	return name->text[0] ||
	       omr_fail(err, OMR_ERR_INVALID, "%s",
			zap->keys.state == OMR_KEYS_COMPLETE
				? "the key is not authorised"
				: "its file of authorised keys is missing or wrong; ask its admin "
				  "to look at the log");
}

static bool has_session(const struct omr_broker *broker, const struct omr_key_text *key)
{
	const struct omr_broker_session *session;

	TAILQ_FOREACH(session, &broker->sessions, link)
		if (strcmp(session->key.text, key->text) == 0)
			break;
	return session;
}

static enum verdict judge(struct omr_broker *broker, const struct omr_zap_request *question)
{
	const struct omr_authorized_keys *keys = &broker->zap.keys;
	struct omr_key_text key = omr_key_text(&question->key);

	/* A key that has a session may resume it. A new one is refused in the greeting. */
	if (omr_authorized_keys_name(keys, &question->key).text[0] || has_session(broker, &key))
		return ADMITTED;
	broker->refusals[OMR_REFUSED_UNAUTHORISED]++;
	if (question->check > broker->zap.checked) {
		omr_log("refused key %s: the disk has not answered for %s", key.text,
			broker->options.fixed.authorized_keys.text);
		return UNDECIDED;
	}
	if (keys->state == OMR_KEYS_FAULTY) {
		omr_log("refused key %s, which may be authorised once this is mended: %s", key.text,
			keys->trouble.text);
		return UNDECIDED;
	}
	omr_log("refused key %s: it is not authorised", key.text);
	return UNAUTHORISED;
}

static bool receive_question(void *socket, struct omr_zap_request *question)
{
	struct part parts[PARTS] = {0};
	int more = 1;

	for (size_t i = 0, size = sizeof(more); more; i++) {
		struct part extra, *part = i < PARTS ? &parts[i] : &extra;
		int got = zmq_recv(socket, part->bytes, sizeof(part->bytes), ZMQ_DONTWAIT);

		if (got < 0)
			return false;
		part->size = omr_min((size_t)got, sizeof(part->bytes));
		zmq_getsockopt(socket, ZMQ_RCVMORE, &more, &size);
	}
	*question =
		(struct omr_zap_request){parts[ROUTE], parts[REQUEST_ID], .asked_at = omr_now()};
	/* The socket takes only CURVE, whose handshake always has a key. */
	memcpy(question->key.bytes, parts[CLIENT_KEY].bytes, sizeof(question->key.bytes));
	return true;
}

static void send_text(void *socket, const char *text, int flags)
{
	zmq_send(socket, text, strlen(text), flags);
}

static void answer(struct omr_broker *broker, const struct omr_zap_request *question)
{
	enum verdict verdict = judge(broker, question);
	void *socket = broker->zap.socket;
	char status[8];

	snprintf(status, sizeof(status), "%d", verdict);
	zmq_send(socket, question->route.bytes, question->route.size, ZMQ_SNDMORE);
	send_text(socket, "", ZMQ_SNDMORE);
	send_text(socket, "1.0", ZMQ_SNDMORE);
	zmq_send(socket, question->id.bytes, question->id.size, ZMQ_SNDMORE);
	send_text(socket, status, ZMQ_SNDMORE);
	send_text(socket, "", ZMQ_SNDMORE);
	send_text(socket, verdict == ADMITTED ? omr_key_text(&question->key).text : "",
		  ZMQ_SNDMORE);
	send_text(socket, "", 0);
}

static void answer_those_due(struct omr_broker *broker)
{
	struct omr_zap *zap = &broker->zap;
	size_t waiting = 0;

	for (size_t i = 0; i < zap->questions.count; i++) {
		const struct omr_zap_request *question = &zap->questions.at[i];

		if (question->check <= zap->checked || omr_now() - question->asked_at >= PATIENCE)
			answer(broker, question);
		else
			zap->questions.at[waiting++] = *question;
	}
	zap->questions.count = waiting;
}

void omr_zap_service(struct omr_broker *broker)
{
	struct omr_zap *zap = &broker->zap;
	struct omr_zap_request question;
	struct omr_error ignored;

	answer_those_due(broker);
	/* This comes last, because the socket's descriptor signals only once it was found empty. */
	while (receive_question(zap->socket, &question)) {
		question.check = zap->key_reader < 0 ? 0 : omr_key_reader_request();
		if (!question.check || !omr_array_push(&zap->questions, question, &ignored))
			answer(broker, &question);
	}
}
