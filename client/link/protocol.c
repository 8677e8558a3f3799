/* What a link says on an open dial, and what it makes of the answers. */
#include <stdlib.h>

#include "client/link/server_session.h"

enum {
	PACKETS_PER_TURN = 16
};

static uint64_t capabilities_of(const struct omr_connection *connection)
{
	return OMR_CAN_PROBE | OMR_CAN_COMPRESS |
	       (connection->caller->cache_mode == OMR_CACHE_OFF ? 0 : OMR_CAN_CACHE);
}

/* If the connection has failed already, its monitor tells why better than this could. */
void omr_connection_greet(struct omr_connection *connection)
{
	Omr__Packet packet = OMR__PACKET__INIT;
	Omr__Hello hello = OMR__HELLO__INIT;

	hello.oldest_protocol = OMR_OLDEST_PROTOCOL;
	hello.newest_protocol = OMR_NEWEST_PROTOCOL;
	hello.capabilities = capabilities_of(connection);
	hello.always_hash = connection->caller->cache_mode == OMR_CACHE_ON;
	hello.architecture = OMR_ARCHITECTURE;
	hello.software_version = OMR_VERSION;
	hello.session = connection->session;
	hello.attempt = connection->attempt;
	hello.incarnation = connection->welcome ? connection->welcome->incarnation : 0;
	hello.leaving = connection->state == OMR_LEAVING;
	packet.body_case = OMR__PACKET__BODY_HELLO;
	packet.hello = &hello;
	packet.received = connection->peer.received;
	connection->peer.wire.socket = connection->dial.socket;
	connection->greeted = true;
	omr_wire_send(&connection->peer.wire, &packet);
}

static bool adopt_welcome(struct omr_connection *connection, Omr__Welcome *welcome,
			  struct omr_error *err)
{
	if (welcome->protocol < OMR_OLDEST_PROTOCOL || welcome->protocol > OMR_NEWEST_PROTOCOL)
		return omr_fail(err, OMR_MISMATCH,
				"protocol mismatch: it chose version %u, and this client speaks %d "
				"to %d; install the same omp-remote on both",
				welcome->protocol, OMR_OLDEST_PROTOCOL, OMR_NEWEST_PROTOCOL);
	if (welcome->n_devices == 0 || welcome->n_devices > OMR_MAX_DEVICES)
		return omr_fail(err, OMR_INVALID, "it offers %zu devices", welcome->n_devices);
	connection->peer.always_hash = connection->caller->cache_mode == OMR_CACHE_ON;
	connection->peer.capabilities = welcome->capabilities & capabilities_of(connection);
	if (connection->peer.capabilities & OMR_CAN_CACHE) {
		connection->peer.offerer = calloc(1, sizeof(*connection->peer.offerer));
		if (!connection->peer.offerer)
			return omr_fail_memory(err);
	}
	/* The welcome keeps the memory that it is in. */
	connection->welcome = welcome;
	connection->welcome_arena = connection->arena;
	connection->arena = (struct omr_arena){0};
	return omr_arena_init(&connection->arena, OMR_MAX_PACKET, err);
}

static bool take_welcome(struct omr_connection *connection, const Omr__Packet *packet,
			 struct omr_error *err)
{
	if ((!connection->welcome && !adopt_welcome(connection, packet->welcome, err)) ||
	    !omr_peer_connect(&connection->peer, packet->received, err))
		return false;
	if (connection->state == OMR_RESUMING)
		omr_news_of_return(connection);
	connection->state = OMR_CONNECTED;
	return true;
}

static bool take_goodbye(const struct omr_connection *connection, const Omr__Goodbye *goodbye,
			 struct omr_error *err)
{
	if (connection->welcome)
		return omr_fail(err, OMR_SYSTEM, "it ended the session: %s", goodbye->reason);
	return omr_fail(err, goodbye->incompatible ? OMR_MISMATCH : OMR_UNAUTHORISED,
			"it refused the session: %s", goodbye->reason);
}

/* The library hashes what a download would replace, but only the link knows whether that pays. */
static void advise_library(const struct omr_connection *connection)
{
	for (size_t i = 0; connection->lanes && i < connection->welcome->n_devices; i++)
		connection->lanes[i].channel->state->hash_downloads =
			omr_peer_hashes_downloads(&connection->peer);
}

void omr_connection_attach(struct omr_connection *connection, struct omr_lane *lanes,
			   struct omr_channel *channels)
{
	connection->lanes = lanes;
	for (uint32_t i = 0; i < connection->welcome->n_devices; i++)
		omr_lane_init(&lanes[i], OMR_LANE_CLIENT, i, &channels[i], &connection->peer);
	advise_library(connection);
}

static bool fail_out_of_place(struct omr_error *err)
{
	return omr_fail(err, OMR_MISMATCH,
			"protocol mismatch: it sent a packet that is out of place; install the "
			"same omp-remote on both");
}

static bool continue_session(struct omr_connection *connection, const Omr__Packet *packet,
			     struct omr_error *err)
{
	size_t lanes = connection->lanes ? connection->welcome->n_devices : 0;

	switch (packet->body_case) {
	case OMR__PACKET__BODY_CHUNK:
		if (packet->chunk->channel >= lanes)
			return fail_out_of_place(err);
		return omr_lane_take_chunk(&connection->lanes[packet->chunk->channel],
					   packet->chunk, err);
	case OMR__PACKET__BODY_WANT:
		if (packet->want->channel >= lanes)
			return fail_out_of_place(err);
		return omr_lane_take_want(&connection->lanes[packet->want->channel],
					  packet->want->sequence, err);
	case OMR__PACKET__BODY_PROBE:
	case OMR__PACKET__BODY_ECHO:
	case OMR__PACKET__BODY_PING:
		advise_library(connection);
		return true;
	default:
		return fail_out_of_place(err);
	}
}

static bool take_packet(struct omr_connection *connection, const struct omr_delivery *delivery,
			struct omr_error *err)
{
	const Omr__Packet *packet = delivery->packet;

	if (packet->body_case == OMR__PACKET__BODY_GOODBYE)
		return take_goodbye(connection, packet->goodbye, err);
	if (connection->state == OMR_LEAVING)
		return true;
	if (connection->state == OMR_CONNECTED)
		return omr_peer_take(&connection->peer, delivery, err) &&
		       continue_session(connection, packet, err);
	return packet->body_case == OMR__PACKET__BODY_WELCOME
		       ? take_welcome(connection, packet, err)
		       : fail_out_of_place(err);
}

bool omr_connection_take_packets(struct omr_connection *connection, struct omr_error *err)
{
	for (int i = 0; i < PACKETS_PER_TURN; i++) {
		struct omr_delivery delivery;
		enum omr_arrival arrival = omr_wire_receive(&connection->peer.wire, false,
							    &connection->arena, &delivery, err);

		if (arrival == OMR_NOTHING)
			break;
		if (arrival == OMR_PACKET && take_packet(connection, &delivery, err))
			continue;
		if (arrival == OMR_GARBAGE) {
			omr_error_prepend(err, "protocol mismatch: ");
			err->cause = OMR_MISMATCH;
		}
		omr_error_prepend(err, "server %s: ", connection->name.text);
		omr_news_check_obituary(connection, err);
		omr_connection_abandon(connection);
		return false;
	}
	return true;
}
