#include "client/link/connection.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zmq.h>

#include "core/stream/protocol.h"

#define HANDSHAKE_TIME (4 * OMR_SECOND)
#define TIME_FOR_EACH_ADDRESS OMR_SECOND
#define GREETING_TIME (30 * OMR_SECOND)

enum {
	FAREWELL_MILLISECONDS = 2000,
	PACKETS_PER_TURN = 16,
};

static uint64_t capabilities_of(const struct omr_connection *connection)
{
	return OMR_CAN_PROBE | OMR_CAN_COMPRESS |
	       (connection->cache_mode == OMR_CACHE_OFF ? 0 : OMR_CAN_CACHE);
}

static bool send_hello(struct omr_connection *connection, struct omr_error *err)
{
	Omr__Packet packet = OMR__PACKET__INIT;
	Omr__Hello hello = OMR__HELLO__INIT;

	hello.oldest_protocol = OMR_OLDEST_PROTOCOL;
	hello.newest_protocol = OMR_NEWEST_PROTOCOL;
	hello.capabilities = capabilities_of(connection);
	hello.always_hash = connection->cache_mode == OMR_CACHE_ON;
	hello.architecture = OMR_ARCHITECTURE;
	hello.software_version = OMR_VERSION;
	packet.body_case = OMR__PACKET__BODY_HELLO;
	packet.hello = &hello;
	return omr_wire_send(&connection->peer.wire, &packet, err);
}

static void hang_up(struct omr_connection *connection)
{
	if (connection->peer.wire.socket) {
		/* Or libzmq's own thread could block on a monitor that nobody reads. */
		zmq_socket_monitor(connection->peer.wire.socket, NULL, 0);
		zmq_close(connection->peer.wire.socket);
	}
	if (connection->monitor)
		zmq_close(connection->monitor);
	connection->peer.wire.socket = connection->monitor = NULL;
}

/* Tries the host's next address, on a new socket. */
static bool dial(struct omr_connection *connection, struct omr_error *err)
{
	const char *url = connection->urls.at[connection->next_url++].text;
	char monitor[64];

	hang_up(connection);
	connection->dialled_at = omr_now();
	snprintf(monitor, sizeof(monitor), "inproc://monitor-%p", (const void *)url);
	connection->peer.wire.socket = omr_wire_client_socket(connection->context, connection->keys,
							      &connection->address->key, err);
	if (!connection->peer.wire.socket ||
	    !omr_wire_set(connection->peer.wire.socket, ZMQ_IPV6, strchr(url, '[') != NULL, err))
		return false;
	if (zmq_socket_monitor(connection->peer.wire.socket, monitor, ZMQ_EVENT_ALL) ||
	    !(connection->monitor = zmq_socket(connection->context, ZMQ_PAIR)) ||
	    zmq_connect(connection->monitor, monitor) ||
	    zmq_connect(connection->peer.wire.socket, url))
		return omr_fail_errno(err, "cannot connect to %s", connection->name.text);
	/* If the connection has failed already, its event tells why better than this could. */
	send_hello(connection, err);
	return true;
}

bool omr_connection_open(struct omr_connection *connection, void *context,
			 const struct omr_address *address, const struct omr_key_pair *keys,
			 enum omr_cache_mode cache_mode, struct omr_error *err)
{
	*connection = (struct omr_connection){
		.address = address,
		.keys = keys,
		.cache_mode = cache_mode,
		.name = omr_endpoint_text(&address->endpoint),
		.context = context,
	};
	if (!omr_arena_init(&connection->arena, OMR_MAX_PACKET, err) ||
	    !omr_endpoint_resolve(&address->endpoint, &connection->urls, err))
		return false;
	connection->deadline = omr_now() + HANDSHAKE_TIME;
	return dial(connection, err) && omr_connection_take_events(connection, err);
}

void omr_connection_close(struct omr_connection *connection)
{
	struct omr_error ignored;

	if (connection->state == OMR_CONNECTED) {
		omr_wire_set(connection->peer.wire.socket, ZMQ_LINGER, FAREWELL_MILLISECONDS,
			     &ignored);
		omr_wire_send_goodbye(&connection->peer.wire, "");
	}
	connection->state = OMR_ENDED;
	hang_up(connection);
	free(connection->peer.offerer);
	free(connection->urls.at);
	connection->urls = (omr_url_list){0};
	omr_arena_free(&connection->arena);
	omr_arena_free(&connection->welcome_arena);
}

static bool accept_welcome(struct omr_connection *connection, Omr__Welcome *welcome,
			   struct omr_error *err)
{
	if (welcome->protocol < OMR_OLDEST_PROTOCOL || welcome->protocol > OMR_NEWEST_PROTOCOL)
		return omr_fail(err, OMR_UNSUPPORTED,
				"protocol mismatch: it chose version %u, and this client speaks %d "
				"to %d; install the same omp-remote on both",
				welcome->protocol, OMR_OLDEST_PROTOCOL, OMR_NEWEST_PROTOCOL);
	if (welcome->n_devices == 0 || welcome->n_devices > OMR_MAX_DEVICES)
		return omr_fail(err, OMR_INVALID, "it offers %zu devices", welcome->n_devices);
	connection->peer.always_hash = connection->cache_mode == OMR_CACHE_ON;
	connection->peer.capabilities = welcome->capabilities & capabilities_of(connection);
	if (connection->peer.capabilities & OMR_CAN_CACHE) {
		connection->peer.offerer = calloc(1, sizeof(*connection->peer.offerer));
		if (!connection->peer.offerer)
			return omr_fail_memory(err);
	}
	/* The welcome keeps the memory that it is in. */
	connection->welcome = welcome;
	connection->welcome_arena = connection->arena;
	connection->state = OMR_CONNECTED;
	return omr_arena_init(&connection->arena, OMR_MAX_PACKET, err);
}

/* The library hashes what a download would replace, but only the link knows whether that pays. */
static void advise_library(const struct omr_connection *connection)
{
	for (size_t i = 0; i < connection->welcome->n_devices; i++)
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

static bool take_packet(struct omr_connection *connection, const Omr__Packet *packet,
			struct omr_error *err)
{
	size_t lanes = connection->lanes ? connection->welcome->n_devices : 0;
	bool welcomed = connection->state == OMR_CONNECTED;

	switch (packet->body_case) {
	case OMR__PACKET__BODY_CHUNK:
		if (packet->chunk->channel >= lanes)
			break;
		return omr_lane_take_chunk(&connection->lanes[packet->chunk->channel],
					   packet->chunk, err);
	case OMR__PACKET__BODY_WANT:
		if (packet->want->channel >= lanes)
			break;
		return omr_lane_take_want(&connection->lanes[packet->want->channel],
					  packet->want->sequence, err);
	case OMR__PACKET__BODY_PROBE:
	case OMR__PACKET__BODY_ECHO:
		if (!lanes)
			break;
		if (!omr_peer_take_timing(&connection->peer, packet, err))
			return false;
		advise_library(connection);
		return true;
	case OMR__PACKET__BODY_WELCOME:
		if (welcomed)
			break;
		return accept_welcome(connection, packet->welcome, err);
	case OMR__PACKET__BODY_GOODBYE:
		return omr_fail(err, OMR_SYSTEM, "it %s the session: %s",
				welcomed ? "ended" : "refused", packet->goodbye->reason);
	case OMR__PACKET__BODY_PING:
		return true;
	default:
		break;
	}
	return omr_fail(err, OMR_INVALID,
			"protocol mismatch: it sent a packet that is out of place; install the "
			"same omp-remote on both");
}

bool omr_connection_take_packets(struct omr_connection *connection, struct omr_error *err)
{
	for (int i = 0; i < PACKETS_PER_TURN; i++) {
		Omr__Packet *packet;
		enum omr_arrival arrival = omr_wire_receive(&connection->peer.wire,
							    &connection->arena, NULL, &packet, err);

		if (arrival == OMR_NOTHING)
			break;
		if (arrival == OMR_GARBAGE)
			omr_error_prepend(err, "protocol mismatch: ");
		if (arrival == OMR_GARBAGE || !take_packet(connection, packet, err)) {
			omr_error_prepend(err, "server %s: ", connection->name.text);
			return false;
		}
	}
	return true;
}

static bool fail_unreachable(const struct omr_connection *connection, const char *what,
			     struct omr_error *err)
{
	return omr_fail(err, OMR_SYSTEM,
			"no server at %s: %s\nCheck the address, that `omp-remoted serve` runs "
			"there, and that no firewall blocks the port.",
			connection->name.text, what);
}

static bool fail_unauthorised(const struct omr_connection *connection, struct omr_error *err)
{
	return omr_fail(err, OMR_SYSTEM,
			"server %s: your key is not authorised. Ask its admin to run:\n"
			"  omp-remoted authorize %s YOUR-NAME",
			connection->name.text, omr_key_text(&connection->keys->public_key).text);
}

/* A server that cannot decrypt the first message can only hang up. */
static bool fail_handshake(const struct omr_connection *connection, struct omr_error *err)
{
	return omr_fail(err, OMR_SYSTEM,
			"server %s: wrong server key, or it is not omp-remoted: it broke off the "
			"handshake\nCompare %s with what `omp-remoted key` prints there.",
			connection->name.text, omr_key_text(&connection->address->key).text);
}

static bool fail_lost(struct omr_connection *connection, struct omr_error *err)
{
	/* Its goodbye, if it sent one, says more. */
	while (omr_wire_has_input(connection->peer.wire.socket))
		if (!omr_connection_take_packets(connection, err))
			return false;
	return omr_fail(err, OMR_SYSTEM,
			"server %s: the connection was lost, and the device's data with it\nCheck "
			"the network and the server's log, then run the program again.",
			connection->name.text);
}

static bool take_event(struct omr_connection *connection, unsigned event, struct omr_error *err)
{
	switch (event) {
	case ZMQ_EVENT_CONNECTED:
		if (connection->state == OMR_DIALLING)
			connection->state = OMR_SHAKING_HANDS;
		return true;
	case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
		if (connection->state == OMR_SHAKING_HANDS)
			connection->state = OMR_GREETING;
		connection->deadline = omr_now() + GREETING_TIME;
		return true;
	case ZMQ_EVENT_CLOSED:
		if (connection->state != OMR_DIALLING)
			return true;
		if (connection->next_url < connection->urls.count)
			return dial(connection, err);
		return fail_unreachable(connection, "the connection was refused", err);
	case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
		return fail_unauthorised(connection, err);
	case ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL:
	case ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL:
		return fail_handshake(connection, err);
	case ZMQ_EVENT_DISCONNECTED:
		return connection->state < OMR_GREETING ? fail_handshake(connection, err)
							: fail_lost(connection, err);
	default:
		return true;
	}
}

bool omr_connection_take_events(struct omr_connection *connection, struct omr_error *err)
{
	uint16_t event;

	/* An event is its number and a value, then a part with the address. */
	while (zmq_recv(connection->monitor, &event, sizeof(event), ZMQ_DONTWAIT) >= 0) {
		zmq_recv(connection->monitor, NULL, 0, 0);
		if (!take_event(connection, event, err))
			return false;
	}
	if (connection->state == OMR_DIALLING && connection->next_url < connection->urls.count &&
	    omr_now() > connection->dialled_at + TIME_FOR_EACH_ADDRESS)
		return dial(connection, err);
	if (connection->state == OMR_CONNECTED || omr_now() < connection->deadline)
		return true;
	return fail_unreachable(
		connection,
		connection->state == OMR_DIALLING
			? "nothing answered in time"
			: "something took the connection, but did not answer in time",
		err);
}
