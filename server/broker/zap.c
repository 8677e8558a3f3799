#include "server/broker/zap.h"

#include <stdlib.h>
#include <string.h>

#include "core/util/text.h"
#include "server/auth/key_reader.h"
#include "server/broker/broker.h"
#include "server/common/log.h"

#define CHECK_TIMEOUT OMR_SECOND

enum zap_frame_index {
	ROUTE,
	DELIMITER,
	VERSION,
	REQUEST_ID,
	DOMAIN,
	ADDRESS,
	ROUTING_ID,
	MECHANISM,
	CLIENT_KEY,
	FRAME_COUNT
};

struct zap_frame {
	char bytes[64];
	size_t size;
};

struct omr_zap_request {
	struct zap_frame route, id;
	struct omr_key key;
	uint64_t check, received_at;
};

/* Lists ZAP's status codes, which libzmq passes on to the client. */
enum zap_status {
	ACCEPTED = 200,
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
	free(zap->requests.at);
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
			return true;
	return false;
}

static enum zap_status authorize(struct omr_broker *broker, const struct omr_zap_request *request)
{
	const struct omr_authorized_keys *keys = &broker->zap.keys;
	struct omr_key_text key = omr_key_text(&request->key);

	/* A key that has a session may resume it. handshake.c refuses it a new session. */
	if (omr_authorized_keys_name(keys, &request->key).text[0] || has_session(broker, &key))
		return ACCEPTED;
	broker->refusals[OMR_REFUSED_UNAUTHORISED]++;
	if (request->check > broker->zap.checked) {
		omr_log("refused key %s: the disk has not answered for %s", key.text,
			broker->options.fixed.authorized_keys.text);
		return UNDECIDED;
	}
	if (keys->state == OMR_KEYS_FAULTY) {
		omr_log("refused key %s, which may be authorised once this is mended: %s", key.text,
			keys->error.text);
		return UNDECIDED;
	}
	omr_log("refused key %s: it is not authorised", key.text);
	return UNAUTHORISED;
}

static bool receive_request(void *socket, struct omr_zap_request *request)
{
	struct zap_frame frames[FRAME_COUNT] = {0};
	int more = 1;

	for (size_t i = 0, size = sizeof(more); more; i++) {
		struct zap_frame extra, *frame = i < FRAME_COUNT ? &frames[i] : &extra;
		int got = zmq_recv(socket, frame->bytes, sizeof(frame->bytes), ZMQ_DONTWAIT);

		if (got < 0)
			return false;
		frame->size = omr_min((size_t)got, sizeof(frame->bytes));
		zmq_getsockopt(socket, ZMQ_RCVMORE, &more, &size);
	}
	*request = (struct omr_zap_request){frames[ROUTE], frames[REQUEST_ID],
					    .received_at = omr_now()};
	/* The listener accepts only CURVE, whose handshake always has a key. */
	memcpy(request->key.bytes, frames[CLIENT_KEY].bytes, sizeof(request->key.bytes));
	return true;
}

static void send_text(void *socket, const char *text, int flags)
{
	zmq_send(socket, text, strlen(text), flags);
}

static void send_reply(struct omr_broker *broker, const struct omr_zap_request *request)
{
	enum zap_status code = authorize(broker, request);
	void *socket = broker->zap.socket;

	zmq_send(socket, request->route.bytes, request->route.size, ZMQ_SNDMORE);
	send_text(socket, "", ZMQ_SNDMORE);
	send_text(socket, "1.0", ZMQ_SNDMORE);
	zmq_send(socket, request->id.bytes, request->id.size, ZMQ_SNDMORE);
	send_text(socket, omr_text_format("%d", code).text, ZMQ_SNDMORE);
	send_text(socket, "", ZMQ_SNDMORE);
	send_text(socket, code == ACCEPTED ? omr_key_text(&request->key).text : "", ZMQ_SNDMORE);
	send_text(socket, "", 0);
}

static void send_due_replies(struct omr_broker *broker)
{
	struct omr_zap *zap = &broker->zap;
	size_t waiting = 0;

	for (size_t i = 0; i < zap->requests.count; i++) {
		const struct omr_zap_request *request = &zap->requests.at[i];

		if (request->check <= zap->checked ||
		    omr_now() - request->received_at >= CHECK_TIMEOUT)
			send_reply(broker, request);
		else
			zap->requests.at[waiting++] = *request;
	}
	zap->requests.count = waiting;
}

void omr_zap_service(struct omr_broker *broker)
{
	struct omr_zap *zap = &broker->zap;
	struct omr_zap_request request;

	send_due_replies(broker);
	/* Receive last, because the descriptor signals only after the socket was found empty. */
	while (receive_request(zap->socket, &request)) {
		request.check = omr_key_reader_request();
		if (!request.check || !omr_array_push(&zap->requests, request, NULL))
			send_reply(broker, &request);
	}
}
