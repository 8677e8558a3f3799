#include "core/net/transport.h"

#include <stdlib.h>

#include "core/util/array.h"
#include "core/util/clock.h"

enum {
	JOURNAL_ROOM = 2 * OMR_WINDOW,
	/* Only answers go beyond that, and only a peer that reads nothing calls for so many. */
	JOURNAL_LIMIT = JOURNAL_ROOM + 8 * OMR_MAX_PACKET,
	REPORT_AFTER = JOURNAL_ROOM / 8,
};

/* libzmq's signal that a queue has room again can be swallowed by any call on the socket. */
#define RETRY (10 * OMR_MILLISECOND)

bool omr_transport_connect(struct omr_transport *peer, uint64_t received, struct omr_error *err)
{
	if (!omr_replay_buffer_rewind(&peer->journal, received, err))
		return false;
	peer->connected = true;
	peer->heard_at = omr_now();
	peer->ping_at = peer->heard_at + OMR_PING_INTERVAL;
	/* It may be another network. */
	peer->pace.rate = peer->incoming_rate = 0;
	return true;
}

void omr_transport_free(struct omr_transport *peer)
{
	omr_replay_buffer_free(&peer->journal);
	free(peer->offerer);
	peer->offerer = NULL;
}

static void flush(struct omr_transport *peer)
{
	struct omr_error ignored;

	if (peer->connected)
		peer->connected =
			omr_replay_buffer_send(&peer->journal, &peer->zmq, &peer->traffic.sent) !=
			OMR_SEND_DISCONNECTED;
	if (!peer->resumable)
		omr_replay_buffer_acknowledge(&peer->journal, peer->journal.sent, &ignored);
}

bool omr_transport_send(struct omr_transport *peer, const Omr__Packet *packet,
			struct omr_error *err)
{
	Omr__Packet reporting = *packet;

	if (peer->journal.memory > JOURNAL_LIMIT)
		return omr_fail(err, OMR_ERR_INVALID,
				"the peer asks for answers, and does not read them");
	reporting.received = peer->received;
	if (!omr_replay_buffer_add(&peer->journal, &reporting, err))
		return false;
	flush(peer);
	if (!peer->journal.unsent)
		peer->unreported = 0;
	return true;
}

bool omr_transport_has_room(const struct omr_transport *peer)
{
	return peer->journal.memory < JOURNAL_ROOM;
}

static void ping(struct omr_transport *peer, uint64_t now)
{
	Omr__Packet packet = OMR__PACKET__INIT;
	Omr__Ping body = OMR__PING__INIT;

	packet.body_case = OMR__PACKET__BODY_PING;
	packet.ping = &body;
	packet.received = peer->received;
	peer->connected = omr_zmq_send(&peer->zmq, &packet) != OMR_SEND_DISCONNECTED;
	peer->unreported = 0;
	peer->ping_at = now + OMR_PING_INTERVAL;
}

void omr_transport_service(struct omr_transport *peer, uint64_t now, uint64_t *timeout)
{
	if (peer->connected && (now >= peer->ping_at || peer->unreported >= REPORT_AFTER))
		ping(peer, now);
	flush(peer);
	if (peer->connected)
		*timeout = omr_min(*timeout, peer->journal.unsent ? RETRY : peer->ping_at - now);
}

static bool probe_if_due(struct omr_transport *peer, struct omr_error *err)
{
	Omr__Packet packet = OMR__PACKET__INIT;
	Omr__Probe probe = OMR__PROBE__INIT;

	if (!(peer->capabilities & OMR_CAN_PROBE) ||
	    !omr_bandwidth_begin_probe(&peer->pace, omr_now()))
		return true;
	probe.rate = peer->pace.rate;
	packet.body_case = OMR__PACKET__BODY_PROBE;
	packet.probe = &probe;
	return omr_transport_send(peer, &packet, err);
}

bool omr_transport_send_chunk(struct omr_transport *peer, const Omr__Chunk *chunk,
			      struct omr_error *err)
{
	Omr__Packet packet = OMR__PACKET__INIT;
	Omr__Chunk sent = *chunk;

	sent.compressed = (peer->capabilities & OMR_CAN_COMPRESS) &&
			  omr_compress(&peer->squeezer, peer->pace.rate, &sent.payload.data,
				       &sent.payload.len);
	packet.body_case = OMR__PACKET__BODY_CHUNK;
	packet.chunk = &sent;
	if (peer->pace.probes == 0 && !probe_if_due(peer, err))
		return false;
	omr_bandwidth_count(&peer->pace, sent.payload.len, chunk->payload.len);
	return omr_transport_send(peer, &packet, err) && probe_if_due(peer, err);
}

bool omr_transport_unpack_chunk(Omr__Chunk *chunk, struct omr_error *err)
{
	return !chunk->compressed || omr_decompress(&chunk->payload.data, &chunk->payload.len, err);
}

static bool echo(struct omr_transport *peer, const Omr__Probe *probe, struct omr_error *err)
{
	Omr__Packet packet = OMR__PACKET__INIT;
	Omr__Echo body = OMR__ECHO__INIT;

	peer->incoming_rate = probe->rate;
	packet.body_case = OMR__PACKET__BODY_ECHO;
	packet.echo = &body;
	return omr_transport_send(peer, &packet, err);
}

bool omr_transport_receive(struct omr_transport *peer, const struct omr_received *delivery,
			   struct omr_error *err)
{
	const Omr__Packet *packet = delivery->packet;

	peer->heard_at = omr_now();
	peer->traffic.received += delivery->size;
	if (!omr_replay_buffer_acknowledge(&peer->journal, packet->received, err))
		return false;
	if (packet->body_case == OMR__PACKET__BODY_PING)
		return true;
	peer->received++;
	peer->unreported += delivery->size + sizeof(struct omr_zmq_message);
	if (packet->body_case == OMR__PACKET__BODY_PROBE)
		return echo(peer, packet->probe, err);
	return packet->body_case != OMR__PACKET__BODY_ECHO ||
	       omr_bandwidth_handle_echo(&peer->pace, peer->heard_at) ||
	       omr_fail(err, OMR_ERR_INVALID, "the peer echoed a probe that was not sent");
}

/* A link that is fast towards the server is fast from it too, but not the other way round. */
bool omr_transport_hashes_downloads(const struct omr_transport *peer)
{
	return peer->always_hash || omr_hashing_pays(omr_max(peer->pace.rate, peer->incoming_rate));
}

bool omr_transport_caches(const struct omr_transport *peer)
{
	if (peer->offerer)
		return peer->always_hash || omr_hashing_pays(peer->pace.rate);
	return peer->cache && omr_transport_hashes_downloads(peer);
}
