/* From the socket to the session that each packet belongs to, and on to its lane. */
#include <string.h>

#include "server/broker/broker.h"

/* A route alone proves nothing: a client may choose its own. */
static struct omr_session *find(const struct omr_broker *broker, const struct omr_wire *wire,
				const struct omr_key_text *key)
{
	struct omr_session *session;

	TAILQ_FOREACH(session, &broker->sessions, link)
		if (session->peer.wire.route_size == wire->route_size &&
		    memcmp(session->peer.wire.route, wire->route, wire->route_size) == 0 &&
		    strcmp(session->key.text, key->text) == 0)
			return session;
	return NULL;
}

static bool start_outpost(struct omr_session *session, uint32_t channel, struct omr_error *err)
{
	struct omr_broker *broker = session->broker;
	struct omr_commission commission = {
		.device = broker->inventory.devices[channel],
		.channel = channel,
		.peer = &session->peer,
		.policy = &session->rules.policy,
		.inboxes = session->inboxes,
		.key = session->key.text,
		.store = session->cache ? broker->options.setup.cache.text : NULL,
	};
	struct omr_outpost *outpost;

	if (!omr_outpost_start(&commission, &outpost, err))
		return false;
	outpost->number = ++broker->outposts_started;
	outpost->session = session;
	session->outposts[channel] = outpost;
	LIST_INSERT_HEAD(&broker->outposts, outpost, link);
	omr_sharing_update(broker, outpost);
	return true;
}

static bool relay(struct omr_session *session, Omr__Chunk *chunk, struct omr_error *err)
{
	if (chunk->channel >= session->broker->inventory.count)
		return omr_fail(err, OMR_INVALID, "there is no device %u", chunk->channel);
	return (session->outposts[chunk->channel] || start_outpost(session, chunk->channel, err)) &&
	       omr_lane_take_chunk(&session->outposts[chunk->channel]->lane, chunk, err);
}

/* Fails if the session is over. */
static bool continue_session(struct omr_session *session, const struct omr_delivery *delivery,
			     struct omr_error *err)
{
	switch (delivery->packet->body_case) {
	case OMR__PACKET__BODY_CHUNK:
		return omr_peer_take(&session->peer, delivery, err) &&
		       relay(session, delivery->packet->chunk, err);
	case OMR__PACKET__BODY_PROBE:
	case OMR__PACKET__BODY_ECHO:
	case OMR__PACKET__BODY_PING:
		return omr_peer_take(&session->peer, delivery, err);
	case OMR__PACKET__BODY_GOODBYE:
		return omr_fail(err, OMR_SYSTEM, OMR_CLIENT_LEFT);
	default:
		return omr_fail(err, OMR_INVALID, "the client sent a packet that is out of place");
	}
}

bool omr_packets_receive(struct omr_broker *broker)
{
	struct omr_wire wire = {.socket = broker->listener.socket};
	struct omr_delivery delivery;
	struct omr_session *session;
	struct omr_error err;
	enum omr_arrival arrival = omr_wire_receive(&wire, true, &broker->arena, &delivery, &err);
	bool garbage = arrival == OMR_GARBAGE, useful = false;

	if (arrival == OMR_NOTHING)
		return false;
	/* Without a session, all but a greeting is the tail of one that has ended or moved on. */
	if ((session = find(broker, &wire, &delivery.sender))) {
		useful = !garbage && continue_session(session, &delivery, &err);
		if (!useful)
			omr_session_end(session, err.text);
	} else if ((garbage || delivery.packet->body_case == OMR__PACKET__BODY_HELLO) &&
		   omr_listener_owes_answer(&broker->listener, &wire, &delivery)) {
		if (garbage)
			omr_refuse(broker, &wire, delivery.sender.text, OMR_REFUSED_OTHERWISE,
				   err.text);
		else
			useful = omr_admit(broker, &wire, &delivery);
	}
	omr_listener_count(&broker->listener, &delivery, useful);
	return true;
}
