/* Routes each packet from the listener's socket to its session, and then to its stream. */
#include <string.h>

#include "server/broker/broker.h"

/* Finds the session by route and key. A route alone proves nothing: a client may choose it. */
static struct omr_broker_session *find_session(const struct omr_broker *broker,
					       const struct omr_zmq_socket *zmq,
					       const struct omr_key_text *key)
{
	struct omr_broker_session *session;

	TAILQ_FOREACH(session, &broker->sessions, link)
		if (session->transport.zmq.route_size == zmq->route_size &&
		    memcmp(session->transport.zmq.route, zmq->route, zmq->route_size) == 0 &&
		    strcmp(session->key.text, key->text) == 0)
			return session;
	return NULL;
}

static bool start_worker(struct omr_broker_session *session, uint32_t channel,
			 struct omr_error *err)
{
	struct omr_broker *broker = session->broker;
	struct omr_worker_params params = {
		.device = broker->inventory.devices[channel],
		.channel = channel,
		.transport = &session->transport,
		.policy = &session->reloadable.policy,
		.peer_copy_fd = session->peer_copy_fd,
		.key = session->key.text,
		.cache_dir = session->transport.cache ? broker->options.fixed.cache.text : NULL,
	};
	struct omr_worker_process *worker;

	if (!omr_worker_process_start(&params, &worker, err))
		return false;
	worker->number = ++broker->workers_started;
	worker->session = session;
	session->workers[channel] = worker;
	LIST_INSERT_HEAD(&broker->workers, worker, link);
	omr_device_sharing_update(broker, worker);
	return true;
}

static bool relay(struct omr_broker_session *session, Omr__Chunk *chunk, struct omr_error *err)
{
	if (chunk->channel >= session->broker->inventory.count)
		return omr_fail(err, OMR_ERR_INVALID, "there is no device %u", chunk->channel);
	return (session->workers[chunk->channel] || start_worker(session, chunk->channel, err)) &&
	       omr_stream_handle_chunk(&session->workers[chunk->channel]->stream, chunk, err);
}

/* Handles a packet of an existing session. Fails, with the reason, if the session must end. */
static bool continue_session(struct omr_broker_session *session, const struct omr_received *message,
			     struct omr_error *err)
{
	const Omr__Packet *packet = message->packet;

	if (packet->body_case == OMR__PACKET__BODY_GOODBYE)
		return omr_fail(err, OMR_ERR_SYSTEM, OMR_GOODBYE_REASON);
	if (!omr_transport_carries(packet))
		return omr_fail(err, OMR_ERR_INVALID,
				"the client sent a packet that is out of place");
	return omr_transport_receive(&session->transport, message, err) &&
	       (packet->body_case != OMR__PACKET__BODY_CHUNK || relay(session, packet->chunk, err));
}

bool omr_dispatch_packet(struct omr_broker *broker)
{
	struct omr_zmq_socket zmq = {.socket = broker->listener.socket};
	struct omr_received message;
	struct omr_broker_session *session;
	struct omr_error err;
	enum omr_recv_status status = omr_zmq_receive(&zmq, true, &broker->arena, &message, &err);
	bool malformed = status == OMR_RECV_MALFORMED, has_session = false;

	if (status == OMR_RECV_AGAIN)
		return false;
	/* With no session, any packet but a Hello is left over from an ended or resumed session. */
	if ((session = find_session(broker, &zmq, &message.sender))) {
		has_session = !malformed && continue_session(session, &message, &err);
		if (!has_session)
			omr_broker_session_end(session, err.text);
	} else if ((malformed || message.packet->body_case == OMR__PACKET__BODY_HELLO) &&
		   omr_listener_claim_reply(&broker->listener, &zmq, &message)) {
		if (malformed)
			omr_handshake_refuse(broker, &zmq, message.sender.text,
					     OMR_REFUSED_OTHERWISE, err.text);
		else
			has_session = omr_handshake_answer_hello(broker, &zmq, &message);
	}
	omr_listener_count(&broker->listener, &message, has_session);
	return true;
}
