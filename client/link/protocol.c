/* What a link says on an open dial, and what it makes of the answers. */
#include <stdlib.h>

#include "client/link/server_session.h"

enum {
	PACKETS_PER_TURN = 16
};

static uint64_t capabilities_of(const struct omr_server_session *connection)
{
	return OMR_CAN_PROBE | OMR_CAN_COMPRESS |
	       (connection->caller->cache_mode == OMR_CACHE_OFF ? 0 : OMR_CAN_CACHE);
}

/* If the connection has failed already, its monitor tells why better than this could. */
void omr_server_session_send_hello(struct omr_server_session *connection)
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
	hello.server_instance = connection->welcome ? connection->welcome->server_instance : 0;
	hello.leaving = connection->state == OMR_SERVER_SESSION_LEAVING;
	packet.body_case = OMR__PACKET__BODY_HELLO;
	packet.hello = &hello;
	packet.received = connection->peer.received;
	connection->peer.zmq.socket = connection->dial.socket;
	connection->hello_sent = true;
	omr_zmq_send(&connection->peer.zmq, &packet);
}

static bool adopt_welcome(struct omr_server_session *connection, Omr__Welcome *welcome,
			  struct omr_error *err)
{
	if (welcome->protocol < OMR_OLDEST_PROTOCOL || welcome->protocol > OMR_NEWEST_PROTOCOL)
		return omr_fail(err, OMR_ERR_MISMATCH,
				"protocol mismatch: it chose version %u, and this client speaks %d "
				"to %d; install the same omp-remote on both",
				welcome->protocol, OMR_OLDEST_PROTOCOL, OMR_NEWEST_PROTOCOL);
	if (welcome->n_devices == 0 || welcome->n_devices > OMR_MAX_DEVICES)
		return omr_fail(err, OMR_ERR_INVALID, "it offers %zu devices", welcome->n_devices);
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

static bool take_welcome(struct omr_server_session *connection, const Omr__Packet *packet,
			 struct omr_error *err)
{
	if ((!connection->welcome && !adopt_welcome(connection, packet->welcome, err)) ||
	    !omr_transport_connect(&connection->peer, packet->received, err))
		return false;
	if (connection->state == OMR_SERVER_SESSION_RESUMING)
		omr_diagnostics_post_resumed(connection);
	connection->state = OMR_SERVER_SESSION_CONNECTED;
	return true;
}

static bool take_goodbye(const struct omr_server_session *connection, const Omr__Goodbye *goodbye,
			 struct omr_error *err)
{
	if (connection->welcome)
		return omr_fail(err, OMR_ERR_SYSTEM, "it ended the session: %s", goodbye->reason);
	return omr_fail(err, goodbye->incompatible ? OMR_ERR_MISMATCH : OMR_ERR_UNAUTHORISED,
			"it refused the session: %s", goodbye->reason);
}

/* The library hashes what a download would replace, but only the link knows whether that pays. */
static void advise_library(const struct omr_server_session *connection)
{
	for (size_t i = 0; connection->streams && i < connection->welcome->n_devices; i++)
		connection->streams[i].channel->state->hash_downloads =
			omr_transport_hashes_downloads(&connection->peer);
}

void omr_server_session_attach(struct omr_server_session *connection, struct omr_stream *streams,
			       struct omr_channel *channels)
{
	connection->streams = streams;
	for (uint32_t i = 0; i < connection->welcome->n_devices; i++)
		omr_stream_init(&streams[i], OMR_STREAM_CLIENT, i, &channels[i], &connection->peer);
	advise_library(connection);
}

static bool fail_out_of_place(struct omr_error *err)
{
	return omr_fail(err, OMR_ERR_MISMATCH,
			"protocol mismatch: it sent a packet that is out of place; install the "
			"same omp-remote on both");
}

static bool continue_session(struct omr_server_session *connection, const Omr__Packet *packet,
			     struct omr_error *err)
{
	size_t streams = connection->streams ? connection->welcome->n_devices : 0;

	switch (packet->body_case) {
	case OMR__PACKET__BODY_CHUNK:
		if (packet->chunk->channel >= streams)
			return fail_out_of_place(err);
		return omr_stream_handle_chunk(&connection->streams[packet->chunk->channel],
					       packet->chunk, err);
	case OMR__PACKET__BODY_BLOCK_REQUEST:
		if (packet->block_request->channel >= streams)
			return fail_out_of_place(err);
		return omr_stream_handle_block_request(
			&connection->streams[packet->block_request->channel],
			packet->block_request->sequence, err);
	case OMR__PACKET__BODY_PROBE:
	case OMR__PACKET__BODY_ECHO:
	case OMR__PACKET__BODY_PING:
		advise_library(connection);
		return true;
	default:
		return fail_out_of_place(err);
	}
}

static bool take_packet(struct omr_server_session *connection, const struct omr_received *delivery,
			struct omr_error *err)
{
	const Omr__Packet *packet = delivery->packet;

	if (packet->body_case == OMR__PACKET__BODY_GOODBYE)
		return take_goodbye(connection, packet->goodbye, err);
	if (connection->state == OMR_SERVER_SESSION_LEAVING)
		return true;
	if (connection->state == OMR_SERVER_SESSION_CONNECTED)
		return omr_transport_receive(&connection->peer, delivery, err) &&
		       continue_session(connection, packet, err);
	return packet->body_case == OMR__PACKET__BODY_WELCOME
		       ? take_welcome(connection, packet, err)
		       : fail_out_of_place(err);
}

bool omr_server_session_receive(struct omr_server_session *connection, struct omr_error *err)
{
	for (int i = 0; i < PACKETS_PER_TURN; i++) {
		struct omr_received delivery;
		enum omr_recv_status arrival = omr_zmq_receive(&connection->peer.zmq, false,
							       &connection->arena, &delivery, err);

		if (arrival == OMR_RECV_AGAIN)
			break;
		if (arrival == OMR_RECV_OK && take_packet(connection, &delivery, err))
			continue;
		if (arrival == OMR_RECV_MALFORMED) {
			omr_error_prepend(err, "protocol mismatch: ");
			err->cause = OMR_ERR_MISMATCH;
		}
		omr_error_prepend(err, "server %s: ", connection->name.text);
		omr_diagnostics_check_stop_reason(connection, err);
		omr_server_session_abort(connection);
		return false;
	}
	return true;
}
