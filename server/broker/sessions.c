/* Sessions: the greeting that starts one, the packets that belong to it, and its end. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "server/broker/broker.h"
#include "server/broker/log.h"

/* A route alone proves nothing: a client may choose its own. */
static struct omr_session *find(const struct omr_broker *broker, const struct omr_wire *wire,
				const struct omr_key_text *key)
{
	struct omr_session *session;

	LIST_FOREACH(session, &broker->sessions, link)
		if (session->peer.wire.route_size == wire->route_size &&
		    memcmp(session->peer.wire.route, wire->route, wire->route_size) == 0 &&
		    strcmp(session->key.text, key->text) == 0)
			return session;
	return NULL;
}

void omr_session_end(struct omr_session *session, const char *reason)
{
	omr_log("session %" PRIu64 " of %s ended: %s (cache: %" PRIu64 " hits, %" PRIu64 " misses)",
		session->number, session->name.text, reason, session->hits, session->misses);
	omr_wire_send_goodbye(&session->peer.wire, reason);
	for (size_t i = 0; i < OMR_MAX_DEVICES; i++)
		if (session->outposts[i])
			omr_outpost_dismiss(session->outposts[i]);
	LIST_REMOVE(session, link);
	free(session);
}

static bool check_hello(const Omr__Hello *hello, struct omr_error *err)
{
	if (hello->oldest_protocol > OMR_NEWEST_PROTOCOL ||
	    hello->newest_protocol < OMR_OLDEST_PROTOCOL)
		return omr_fail(err, OMR_UNSUPPORTED,
				"protocol mismatch: the client speaks versions %u to %u, and the "
				"server (omp-remote " OMR_VERSION ") %d to %d; upgrade the %s",
				hello->oldest_protocol, hello->newest_protocol, OMR_OLDEST_PROTOCOL,
				OMR_NEWEST_PROTOCOL,
				hello->oldest_protocol > OMR_NEWEST_PROTOCOL ? "server" : "client");
	if (strcmp(hello->architecture, OMR_ARCHITECTURE) != 0)
		return omr_fail(err, OMR_UNSUPPORTED,
				"architecture mismatch: the client is %.50s and the server is %s; "
				"they must be the same",
				hello->architecture, OMR_ARCHITECTURE);
	return true;
}

static bool send_welcome(struct omr_broker *broker, const struct omr_peer *peer,
			 const Omr__Hello *hello, struct omr_error *err)
{
	Omr__Packet packet = OMR__PACKET__INIT;
	Omr__Welcome welcome = OMR__WELCOME__INIT;

	welcome.protocol = (uint32_t)omr_min(hello->newest_protocol, OMR_NEWEST_PROTOCOL);
	welcome.capabilities = peer->capabilities;
	welcome.software_version = OMR_VERSION;
	welcome.devices = broker->inventory.devices;
	welcome.n_devices = broker->inventory.count;
	packet.body_case = OMR__PACKET__BODY_WELCOME;
	packet.welcome = &welcome;
	return omr_wire_send(&peer->wire, &packet, err);
}

static bool start_session(struct omr_broker *broker, const struct omr_wire *wire,
			  const struct omr_key_text *sender, const Omr__Hello *hello,
			  struct omr_error *err)
{
	uint64_t capabilities =
		OMR_CAN_PROBE | OMR_CAN_COMPRESS | (broker->cache ? OMR_CAN_CACHE : 0);
	struct omr_client_name name;
	struct omr_session *session;
	struct omr_key key;

	/* Asked again, because a connection can outlast its key's authorisation. */
	if (!omr_key_parse(sender->text, &key, err) || !omr_gate_admits(&broker->gate, &key, &name))
		return omr_fail(err, OMR_INVALID, "the key is not authorised");
	if (!check_hello(hello, err))
		return false;
	session = malloc(sizeof(*session));
	if (!session)
		return omr_fail_memory(err);
	*session = (struct omr_session){
		.number = ++broker->sessions_started,
		.peer = {*wire, hello->capabilities & capabilities,
			 .always_hash = hello->always_hash},
		.key = *sender,
		.name = name,
	};
	if (((session->peer.capabilities & OMR_CAN_CACHE) &&
	     !omr_blocks_join(broker, session, err)) ||
	    !send_welcome(broker, &session->peer, hello, err)) {
		free(session);
		return false;
	}
	LIST_INSERT_HEAD(&broker->sessions, session, link);
	omr_log("session %" PRIu64 " of %s started", session->number, name.text);
	return true;
}

static bool relay(struct omr_broker *broker, struct omr_session *session, Omr__Chunk *chunk,
		  struct omr_error *err)
{
	struct omr_outpost **outpost;

	if (chunk->channel >= broker->inventory.count)
		return omr_fail(err, OMR_INVALID, "there is no device %u", chunk->channel);
	outpost = &session->outposts[chunk->channel];
	if (!*outpost) {
		struct omr_commission commission = {
			.device = broker->inventory.devices[chunk->channel],
			.channel = chunk->channel,
			.peer = &session->peer,
			.policy = &broker->options->policy,
			.key = session->key.text,
			.store = session->cache ? broker->options->cache_folder : NULL,
		};

		if (!omr_outpost_start(&commission, outpost, err))
			return false;
		(*outpost)->number = ++broker->outposts_started;
		(*outpost)->session = session;
		LIST_INSERT_HEAD(&broker->outposts, *outpost, link);
	}
	return omr_lane_take_chunk(&(*outpost)->lane, chunk, err);
}

/* Fails if the session is over. */
static bool continue_session(struct omr_broker *broker, struct omr_session *session,
			     const Omr__Packet *packet, struct omr_error *err)
{
	switch (packet->body_case) {
	case OMR__PACKET__BODY_CHUNK:
		return relay(broker, session, packet->chunk, err);
	case OMR__PACKET__BODY_PROBE:
	case OMR__PACKET__BODY_ECHO:
		return omr_peer_take_timing(&session->peer, packet, err);
	case OMR__PACKET__BODY_PING:
		return true;
	case OMR__PACKET__BODY_GOODBYE:
		return omr_fail(err, OMR_SYSTEM, "the client said goodbye");
	default:
		return omr_fail(err, OMR_INVALID, "the client sent a packet that is out of place");
	}
}

bool omr_sessions_receive(struct omr_broker *broker)
{
	struct omr_wire wire = {.socket = broker->socket};
	struct omr_session *session;
	struct omr_key_text sender;
	enum omr_arrival arrival;
	struct omr_error err;
	Omr__Packet *packet;

	arrival = omr_wire_receive(&wire, &broker->arena, &sender, &packet, &err);
	if (arrival == OMR_NOTHING)
		return false;
	session = find(broker, &wire, &sender);
	if (session) {
		if (arrival == OMR_GARBAGE || !continue_session(broker, session, packet, &err))
			omr_session_end(session, err.text);
		return true;
	}
	/* Anything but a greeting is the tail of a session that has ended, and has been told so. */
	if (arrival == OMR_GARBAGE ||
	    (packet->body_case == OMR__PACKET__BODY_HELLO &&
	     !start_session(broker, &wire, &sender, packet->hello, &err))) {
		omr_log("refused a session to key %s: %s", sender.text, err.text);
		omr_wire_send_goodbye(&wire, err.text);
	}
	return true;
}
