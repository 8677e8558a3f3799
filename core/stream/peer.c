#include "core/stream/peer.h"

#include "core/array.h"
#include "core/clock.h"

/* A link that is fast towards the server is fast from it too, but not the other way round. */
bool omr_peer_hashes_downloads(const struct omr_peer *peer)
{
	return peer->always_hash || omr_hashing_pays(omr_max(peer->pace.rate, peer->incoming_rate));
}

bool omr_peer_caches(const struct omr_peer *peer)
{
	if (peer->offerer)
		return peer->always_hash || omr_hashing_pays(peer->pace.rate);
	return peer->cache && omr_peer_hashes_downloads(peer);
}

static bool probe_if_due(struct omr_peer *peer, struct omr_error *err)
{
	Omr__Packet packet = OMR__PACKET__INIT;
	Omr__Probe probe = OMR__PROBE__INIT;

	if (!(peer->capabilities & OMR_CAN_PROBE) || !omr_pace_begin_probe(&peer->pace, omr_now()))
		return true;
	probe.rate = peer->pace.rate;
	packet.body_case = OMR__PACKET__BODY_PROBE;
	packet.probe = &probe;
	return omr_wire_send(&peer->wire, &packet, err);
}

bool omr_peer_send_chunk(struct omr_peer *peer, const Omr__Chunk *chunk, struct omr_error *err)
{
	Omr__Packet packet = OMR__PACKET__INIT;
	Omr__Chunk sent = *chunk;

	sent.compressed = (peer->capabilities & OMR_CAN_COMPRESS) &&
			  omr_squeeze(&peer->squeezer, peer->pace.rate, &sent.payload.data,
				      &sent.payload.len);
	packet.body_case = OMR__PACKET__BODY_CHUNK;
	packet.chunk = &sent;
	if (peer->pace.probes == 0 && !probe_if_due(peer, err))
		return false;
	omr_pace_count(&peer->pace, sent.payload.len, chunk->payload.len);
	return omr_wire_send(&peer->wire, &packet, err) && probe_if_due(peer, err);
}

bool omr_peer_unpack_chunk(Omr__Chunk *chunk, struct omr_error *err)
{
	return !chunk->compressed || omr_unsqueeze(&chunk->payload.data, &chunk->payload.len, err);
}

bool omr_peer_take_timing(struct omr_peer *peer, const Omr__Packet *packet, struct omr_error *err)
{
	Omr__Packet answer = OMR__PACKET__INIT;
	Omr__Echo echo = OMR__ECHO__INIT;

	if (packet->body_case == OMR__PACKET__BODY_ECHO)
		return omr_pace_take_echo(&peer->pace, omr_now()) ||
		       omr_fail(err, OMR_INVALID, "the peer echoed a probe that was not sent");
	peer->incoming_rate = packet->probe->rate;
	answer.body_case = OMR__PACKET__BODY_ECHO;
	answer.echo = &echo;
	return omr_wire_send(&peer->wire, &answer, err);
}
