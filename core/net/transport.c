#include "core/net/transport.h"

#include <stdlib.h>

#include "core/util/array.h"
#include "core/util/clock.h"

enum {
	REPLAY_ROOM = 2 * OMR_WINDOW,
	/* Only answers to the peer exceed REPLAY_ROOM, and this far only if it reads nothing. */
	REPLAY_LIMIT = REPLAY_ROOM + 8 * OMR_MAX_PACKET,
	ACK_AFTER = REPLAY_ROOM / 8,
};

/* A full queue is polled: any call on the socket can swallow libzmq's signal that it has room. */
#define RETRY_INTERVAL (10 * OMR_MILLISECOND)

bool omr_transport_check_protocol(const char *client_release, uint32_t client_protocol,
				  const char *server_release, uint32_t server_protocol,
				  struct omr_error *err)
{
	return client_protocol == server_protocol ||
	       omr_fail(err, OMR_ERR_MISMATCH,
			"protocol mismatch: the client has omp-remote %.50s (protocol %u), and the "
			"server %.50s (protocol %u); install the same release at both ends",
			client_release, client_protocol, server_release, server_protocol);
}

bool omr_transport_connect(struct omr_transport *transport, uint64_t received,
			   struct omr_error *err)
{
	if (!omr_replay_buffer_rewind(&transport->replay, received, err))
		return false;
	transport->connected = true;
	transport->heard_at = omr_now();
	transport->ping_at = transport->heard_at + OMR_PING_INTERVAL;
	/* The new connection may use another network. */
	transport->bandwidth.rate = transport->incoming_rate = 0;
	return true;
}

void omr_transport_free(struct omr_transport *transport)
{
	omr_replay_buffer_free(&transport->replay);
	free(transport->dedup);
	transport->dedup = NULL;
}

static void flush(struct omr_transport *transport)
{
	if (transport->connected)
		transport->connected =
			omr_replay_buffer_send(&transport->replay, &transport->zmq,
					       &transport->traffic.sent) != OMR_SEND_DISCONNECTED;
}

/* Queues a numbered packet and tries to send it. A lost connection only clears `connected`. */
static bool send_numbered(struct omr_transport *transport, Omr__Packet packet,
			  struct omr_error *err)
{
	if (transport->replay.memory > REPLAY_LIMIT)
		return omr_fail(err, OMR_ERR_INVALID,
				"the peer asks for answers, and does not read them");
	packet.received = transport->received;
	if (!omr_replay_buffer_add(&transport->replay, &packet, err))
		return false;
	flush(transport);
	if (!transport->replay.unsent)
		transport->unacknowledged = 0;
	return true;
}

bool omr_transport_has_room(const struct omr_transport *transport)
{
	return transport->replay.memory < REPLAY_ROOM;
}

static void ping(struct omr_transport *transport, uint64_t now)
{
	Omr__Ping body = OMR__PING__INIT;
	Omr__Packet packet = OMR_PACKET(PING, .ping = &body, .received = transport->received);

	transport->connected = omr_zmq_send(&transport->zmq, &packet) != OMR_SEND_DISCONNECTED;
	transport->unacknowledged = 0;
	transport->ping_at = now + OMR_PING_INTERVAL;
}

void omr_transport_service(struct omr_transport *transport, uint64_t now, uint64_t *timeout)
{
	if (transport->connected &&
	    (now >= transport->ping_at || transport->unacknowledged >= ACK_AFTER))
		ping(transport, now);
	flush(transport);
	if (transport->connected)
		*timeout = omr_min(*timeout, transport->replay.unsent ? RETRY_INTERVAL
								      : transport->ping_at - now);
}

static bool probe_if_due(struct omr_transport *transport, struct omr_error *err)
{
	Omr__Probe probe = OMR__PROBE__INIT;

	probe.rate = transport->bandwidth.rate;
	return !omr_bandwidth_begin_probe(&transport->bandwidth, omr_now()) ||
	       send_numbered(transport, OMR_PACKET(PROBE, .probe = &probe), err);
}

bool omr_transport_send_chunk(struct omr_transport *transport, Omr__Chunk chunk,
			      struct omr_error *err)
{
	size_t plain = chunk.payload.len;

	chunk.compressed = omr_compress(&transport->compressor, transport->bandwidth.rate,
					&chunk.payload.data, &chunk.payload.len);
	if (transport->bandwidth.probes == 0 && !probe_if_due(transport, err))
		return false;
	omr_bandwidth_count(&transport->bandwidth, chunk.payload.len, plain);
	return send_numbered(transport, OMR_PACKET(CHUNK, .chunk = &chunk), err) &&
	       probe_if_due(transport, err);
}

static bool echo(struct omr_transport *transport, const Omr__Probe *probe, struct omr_error *err)
{
	Omr__Echo body = OMR__ECHO__INIT;

	transport->incoming_rate = probe->rate;
	return send_numbered(transport, OMR_PACKET(ECHO, .echo = &body), err);
}

bool omr_transport_carries(const Omr__Packet *packet)
{
	return packet->body_case >= OMR__PACKET__BODY_PING;
}

bool omr_transport_receive(struct omr_transport *transport, const struct omr_received *received,
			   struct omr_error *err)
{
	const Omr__Packet *packet = received->packet;

	transport->heard_at = omr_now();
	transport->traffic.received += received->size;
	if (!omr_replay_buffer_acknowledge(&transport->replay, packet->received, err))
		return false;
	if (packet->body_case == OMR__PACKET__BODY_PING)
		return true;
	transport->received++;
	transport->unacknowledged += received->size + sizeof(struct omr_zmq_message);
	if (packet->body_case == OMR__PACKET__BODY_CHUNK && packet->chunk->compressed)
		return omr_decompress(&packet->chunk->payload.data, &packet->chunk->payload.len,
				      err);
	if (packet->body_case == OMR__PACKET__BODY_PROBE)
		return echo(transport, packet->probe, err);
	return packet->body_case != OMR__PACKET__BODY_ECHO ||
	       omr_bandwidth_handle_echo(&transport->bandwidth, transport->heard_at) ||
	       omr_fail(err, OMR_ERR_INVALID, "the peer echoed a probe that was not sent");
}

/* A network that is fast towards the server is fast from it too, but not the other way round. */
bool omr_transport_hashes_downloads(const struct omr_transport *transport)
{
	return transport->always_hash ||
	       omr_hashing_pays(omr_max(transport->bandwidth.rate, transport->incoming_rate));
}

bool omr_transport_caches(const struct omr_transport *transport)
{
	if (transport->dedup)
		return transport->always_hash || omr_hashing_pays(transport->bandwidth.rate);
	return transport->cache && omr_transport_hashes_downloads(transport);
}
