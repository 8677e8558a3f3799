/* From the socket to the session that each packet belongs to, and on to its lane. */
#include <string.h>

#include "server/broker/broker.h"

/* A route alone proves nothing: a client may choose its own. */
static struct omr_broker_session *find(const struct omr_broker *broker,
				       const struct omr_zmq_socket *zmq,
				       const struct omr_key_text *key)
{
	struct omr_broker_session *session;

	TAILQ_FOREACH(session, &broker->sessions, link)
		if (session->peer.zmq.route_size == zmq->route_size &&
		    memcmp(session->peer.zmq.route, zmq->route, zmq->route_size) == 0 &&
		    strcmp(session->key.text, key->text) == 0)
			return session;
	return NULL;
}

static bool start_outpost(struct omr_broker_session *session, uint32_t channel,
			  struct omr_error *err)
{
	struct omr_broker *broker = session->broker;
	struct omr_worker_params params = {
		.device = broker->inventory.devices[channel],
		.channel = channel,
		.peer = &session->peer,
		.policy = &session->reloadable.policy,
		.inboxes = session->inboxes,
		.key = session->key.text,
		.store = session->cache ? broker->options.fixed.cache.text : NULL,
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
	return (session->workers[chunk->channel] || start_outpost(session, chunk->channel, err)) &&
	       omr_stream_handle_chunk(&session->workers[chunk->channel]->lane, chunk, err);
}

/* Fails if the session is over. */
static bool continue_session(struct omr_broker_session *session,
			     const struct omr_received *delivery, struct omr_error *err)
{
	switch (delivery->packet->body_case) {
	case OMR__PACKET__BODY_CHUNK:
		return omr_transport_receive(&session->peer, delivery, err) &&
		       relay(session, delivery->packet->chunk, err);
	case OMR__PACKET__BODY_PROBE:
	case OMR__PACKET__BODY_ECHO:
	case OMR__PACKET__BODY_PING:
		return omr_transport_receive(&session->peer, delivery, err);
	case OMR__PACKET__BODY_GOODBYE:
		return omr_fail(err, OMR_ERR_SYSTEM, OMR_GOODBYE_REASON);
	default:
		return omr_fail(err, OMR_ERR_INVALID,
				"the client sent a packet that is out of place");
	}
}

bool omr_dispatch_packet(struct omr_broker *broker)
{
	struct omr_zmq_socket zmq = {.socket = broker->listener.socket};
	struct omr_received delivery;
	struct omr_broker_session *session;
	struct omr_error err;
	enum omr_recv_status arrival = omr_zmq_receive(&zmq, true, &broker->arena, &delivery, &err);
	bool garbage = arrival == OMR_RECV_MALFORMED, useful = false;

	if (arrival == OMR_RECV_AGAIN)
		return false;
	/* Without a session, all but a greeting is the tail of one that has ended or moved on. */
	if ((session = find(broker, &zmq, &delivery.sender))) {
		useful = !garbage && continue_session(session, &delivery, &err);
		if (!useful)
			omr_broker_session_end(session, err.text);
	} else if ((garbage || delivery.packet->body_case == OMR__PACKET__BODY_HELLO) &&
		   omr_listener_claim_reply(&broker->listener, &zmq, &delivery)) {
		if (garbage)
			omr_handshake_refuse(broker, &zmq, delivery.sender.text,
					     OMR_REFUSED_OTHERWISE, err.text);
		else
			useful = omr_handshake_answer_hello(broker, &zmq, &delivery);
	}
	omr_listener_count(&broker->listener, &delivery, useful);
	return true;
}
