/* The link's side of the session protocol: sends Hello, and handles the server's packets. */
#include <stdlib.h>

#include "client/link/server_session.h"

enum {
	PACKETS_PER_TURN = 16
};

/* Ignores a failure to send, because the attempt's monitor reports a more exact cause. */
void omr_server_session_send_hello(struct omr_server_session *session)
{
	Omr__Hello hello = OMR__HELLO__INIT;
	Omr__Packet packet =
		OMR_PACKET(HELLO, .hello = &hello, .received = session->transport.received);

	hello.protocol = OMR_PROTOCOL;
	hello.cache = session->client->cache_mode != OMR_CACHE_OFF;
	hello.always_hash = session->client->cache_mode == OMR_CACHE_ON;
	hello.architecture = OMR_ARCHITECTURE;
	hello.software_version = OMR_VERSION;
	hello.session = session->id;
	hello.attempt = session->attempt_number;
	hello.server_instance = session->welcome ? session->welcome->server_instance : 0;
	hello.leaving = session->state == OMR_SERVER_SESSION_LEAVING;
	session->transport.zmq.socket = session->attempt.socket;
	session->hello_sent = true;
	omr_zmq_send(&session->transport.zmq, &packet);
}

static bool adopt_welcome(struct omr_server_session *session, Omr__Welcome *welcome,
			  struct omr_error *err)
{
	if (!omr_transport_check_protocol(OMR_VERSION, OMR_PROTOCOL, welcome->software_version,
					  welcome->protocol, err))
		return false;
	if (welcome->n_devices == 0 || welcome->n_devices > OMR_MAX_DEVICES)
		return omr_fail(err, OMR_ERR_INVALID, "it offers %zu devices", welcome->n_devices);
	session->transport.always_hash = session->client->cache_mode == OMR_CACHE_ON;
	if (welcome->cache && session->client->cache_mode != OMR_CACHE_OFF) {
		session->transport.dedup = calloc(1, sizeof(*session->transport.dedup));
		if (!session->transport.dedup)
			return omr_fail_memory(err);
	}
	/* The Welcome keeps the arena that holds it, so later packets need a new one. */
	session->welcome = welcome;
	session->welcome_arena = session->arena;
	session->arena = (struct omr_arena){0};
	return omr_arena_init(&session->arena, OMR_MAX_PACKET, err);
}

static bool handle_welcome(struct omr_server_session *session, const Omr__Packet *packet,
			   struct omr_error *err)
{
	if ((!session->welcome && !adopt_welcome(session, packet->welcome, err)) ||
	    !omr_transport_connect(&session->transport, packet->received, err))
		return false;
	if (session->state == OMR_SERVER_SESSION_RESUMING) {
		for (size_t i = 0; session->streams && i < session->welcome->n_devices; i++)
			session->streams[i].channel->state->link.stats.outage +=
				omr_now() - session->down_since;
		omr_diagnostics_post_resumed(session);
	}
	session->state = OMR_SERVER_SESSION_CONNECTED;
	return true;
}

static bool handle_goodbye(const struct omr_server_session *session, const Omr__Goodbye *goodbye,
			   struct omr_error *err)
{
	if (session->state == OMR_SERVER_SESSION_CONNECTED)
		omr_diagnostics_await_stop_reason(session);
	if (session->welcome)
		return omr_fail(err, OMR_ERR_SYSTEM, "it ended the session: %s", goodbye->reason);
	return omr_fail(err, goodbye->incompatible ? OMR_ERR_MISMATCH : OMR_ERR_UNAUTHORISED,
			"it refused the session: %s", goodbye->reason);
}

void omr_server_session_attach(struct omr_server_session *session, struct omr_stream *streams,
			       struct omr_channel *channels)
{
	session->streams = streams;
	for (uint32_t i = 0; i < session->welcome->n_devices; i++)
		omr_stream_init(&streams[i], OMR_STREAM_CLIENT, i, &channels[i],
				&session->transport);
}

static bool fail_out_of_place(struct omr_error *err)
{
	return omr_fail(err, OMR_ERR_MISMATCH,
			"protocol mismatch: it sent a packet that is out of place; install the "
			"same release at both ends");
}

static bool handle_packet(struct omr_server_session *session, const struct omr_received *received,
			  struct omr_error *err)
{
	const Omr__Packet *packet = received->packet;
	Omr__Chunk *chunk = packet->body_case == OMR__PACKET__BODY_CHUNK ? packet->chunk : NULL;
	size_t streams = session->streams ? session->welcome->n_devices : 0;

	if (packet->body_case == OMR__PACKET__BODY_GOODBYE)
		return handle_goodbye(session, packet->goodbye, err);
	if (session->state == OMR_SERVER_SESSION_LEAVING)
		return true;
	if (session->state != OMR_SERVER_SESSION_CONNECTED)
		return packet->body_case == OMR__PACKET__BODY_WELCOME
			       ? handle_welcome(session, packet, err)
			       : fail_out_of_place(err);
	if (!omr_transport_carries(packet) || (chunk && chunk->channel >= streams))
		return fail_out_of_place(err);
	if (chunk && chunk->terminated) {
		omr_diagnostics_await_stop_reason(session);
		if (!omr_diagnostics_check_stop_reason(session, err))
			return false;
	}
	return omr_transport_receive(&session->transport, received, err) &&
	       (!chunk || omr_stream_handle_chunk(&session->streams[chunk->channel], chunk, err));
}

bool omr_server_session_receive(struct omr_server_session *session, struct omr_error *err)
{
	for (int i = 0; i < PACKETS_PER_TURN; i++) {
		struct omr_received received;
		enum omr_recv_status status = omr_zmq_receive(&session->transport.zmq, false,
							      &session->arena, &received, err);

		if (status == OMR_RECV_AGAIN)
			break;
		if (status == OMR_RECV_OK && handle_packet(session, &received, err))
			continue;
		if (status == OMR_RECV_MALFORMED) {
			omr_error_prepend(err, "protocol mismatch: ");
			omr_error_append(err, "; install the same release at both ends");
			err->cause = OMR_ERR_MISMATCH;
		}
		omr_error_prepend(err, "server %s: ", session->name.text);
		omr_diagnostics_check_stop_reason(session, err);
		omr_server_session_abort(session);
		return false;
	}
	return true;
}
