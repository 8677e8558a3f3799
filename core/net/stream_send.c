/* The sending half of a stream: cuts the ring's frames into chunks. Each block gets its own. */
#include <stdlib.h>
#include <string.h>

#include "core/ipc/frame.h"
#include "core/net/stream_internal.h"
#include "core/util/array.h"

enum {
	CHUNKS_PER_TURN = 8,
	/* The largest chunk on a slow network, where a larger one would delay other streams. */
	SLOW_NETWORK_CHUNK = 2 * (OMR_FRAME_HEADER + OMR_MAX_FRAME),
	SMALLEST_WINDOW = OMR_WINDOW / 4,
	WINDOW_BYTES_PER_NANOSECOND = 2, /* of the round trip: more than CURVE can carry */
};

struct omr_block_offer {
	STAILQ_ENTRY(omr_block_offer) link;
	uint64_t sequence, end; /* `end` is the stream's byte count after the block */
	bool guess;
	enum {
		OFFERED,
		REQUESTED,
		FILLED
	} state;
	size_t size;
	uint8_t bytes[];
};

static void drop_first_offer(struct omr_stream *stream)
{
	struct omr_block_offer *offer = STAILQ_FIRST(&stream->out.offers);

	STAILQ_REMOVE_HEAD(&stream->out.offers, link);
	stream->out.requested -= offer->state == REQUESTED;
	free(offer);
}

void omr_stream_send_free(struct omr_stream *stream)
{
	while (!STAILQ_EMPTY(&stream->out.offers))
		drop_first_offer(stream);
}

bool omr_stream_send_handle_ack(struct omr_stream *stream, uint64_t bytes, struct omr_error *err)
{
	const struct omr_block_offer *offer;

	if (bytes > stream->out.bytes)
		return omr_fail(err, OMR_ERR_INVALID,
				"the peer acknowledged bytes that were not sent");
	stream->out.acknowledged = omr_max(stream->out.acknowledged, bytes);
	while ((offer = STAILQ_FIRST(&stream->out.offers)) && offer->end <= bytes) {
		if (offer->guess)
			omr_dedup_learn(stream->transport->dedup, offer->state == OFFERED);
		drop_first_offer(stream);
	}
	return true;
}

bool omr_stream_send_handle_request(struct omr_stream *stream, uint64_t sequence,
				    struct omr_error *err)
{
	struct omr_block_offer *offer;

	STAILQ_FOREACH(offer, &stream->out.offers, link)
		if (offer->sequence == sequence && offer->state == OFFERED) {
			offer->state = REQUESTED;
			stream->out.requested++;
			return true;
		}
	return omr_fail(err, OMR_ERR_INVALID, "the peer asked for a block that is not on offer");
}

/*
 * Returns the window, which grows with the round trip. With a short round trip, a larger window
 * only adds queueing and processor cache misses. It would also be filled with offers before probes
 * could show that the network is too fast for hashing to pay.
 */
static uint64_t window_of(const struct omr_stream *stream)
{
	return omr_min(SMALLEST_WINDOW + stream->transport->bandwidth.min_round_trip *
						 WINDOW_BYTES_PER_NANOSECOND,
		       OMR_WINDOW);
}

/*
 * Returns the next requested block to send, or NULL. Requested blocks may use only half of the
 * window. Offers run ahead in the other half, so their answers return before the network goes idle.
 */
static struct omr_block_offer *next_to_fill(const struct omr_stream *stream)
{
	struct omr_block_offer *offer = STAILQ_FIRST(&stream->out.offers);

	if (!stream->out.requested || !omr_transport_has_room(stream->transport))
		return NULL;
	while (offer && offer->state != REQUESTED)
		offer = STAILQ_NEXT(offer, link);
	return offer && offer->end - stream->out.acknowledged <= window_of(stream) / 2 ? offer
										       : NULL;
}

bool omr_stream_send_chunk(struct omr_stream *stream, Omr__Chunk chunk, struct omr_error *err)
{
	chunk.channel = stream->number;
	chunk.acknowledged = stream->in.acknowledged = stream->in.delivered;
	return omr_transport_send_chunk(stream->transport, chunk, err);
}

static bool fill(struct omr_stream *stream, struct omr_block_offer *offer, struct omr_error *err)
{
	Omr__Chunk chunk = OMR__CHUNK__INIT;

	offer->state = FILLED;
	stream->out.requested--;
	chunk.fills = offer->sequence;
	chunk.payload = (ProtobufCBinaryData){offer->size, offer->bytes};
	return omr_stream_send_chunk(stream, chunk, err);
}

/* Returns how many leading bytes make the next chunk: one block, or frames that are not blocks. */
static size_t chunk_size(const uint8_t *bytes, size_t readable, size_t limit, bool caching,
			 bool *is_block)
{
	size_t taken = 0;

	*is_block = false;
	while (taken < readable && !*is_block) {
		struct omr_frame frame = omr_frame_at(bytes + taken);
		/* The ring holds only whole frames, unless a worker has corrupted it. */
		size_t size = omr_min(OMR_FRAME_HEADER + frame.size, readable - taken);
		bool block = caching && frame.kind == OMR_FRAME_BLOCK &&
			     size >= OMR_BLOCK_HEADER + OMR_MIN_BLOCK;

		if (size > limit - taken || (block && taken))
			break;
		taken += size;
		*is_block = block;
	}
	return taken;
}

/* Fills in the next chunk, and returns true if it is worth sending. */
static bool compose(const struct omr_stream *stream, Omr__Chunk *chunk, bool *is_block)
{
	/* Read `finished` before the ring, so that it cannot overtake the replies it covers. */
	uint64_t finished =
		stream->role == OMR_STREAM_SERVER ? stream->channel->state->finished : 0;
	uint64_t largest = omr_hashing_pays(stream->transport->bandwidth.rate) ? SLOW_NETWORK_CHUNK
									       : OMR_MAX_CHUNK;
	uint64_t whole = window_of(stream);
	uint64_t window = whole - omr_min(whole, stream->out.bytes - stream->out.acknowledged);
	const uint8_t *bytes;
	size_t readable = omr_ring_readable(&stream->channel->in, &bytes);

	if (stream->out.closed || !omr_transport_has_room(stream->transport))
		return false;
	*chunk = (Omr__Chunk)OMR__CHUNK__INIT;
	chunk->payload.data = (uint8_t *)bytes;
	chunk->payload.len = chunk_size(bytes, readable, omr_min(window, largest),
					omr_transport_caches(stream->transport), is_block);
	if (chunk->payload.len == readable) {
		chunk->finished = finished > stream->out.finished ? finished : 0;
		if (stream->out.close_reason)
			chunk->closed = (char *)stream->out.close_reason;
		chunk->terminated = stream->out.terminated;
	}
	if (stream->role == OMR_STREAM_SERVER)
		chunk->kernel_time = stream->channel->state->worker.stats.kernel_nanoseconds;
	if (chunk->payload.len || chunk->finished || chunk->closed[0])
		chunk->sequence = stream->out.sequence + 1;
	return chunk->sequence ||
	       stream->in.delivered - stream->in.acknowledged >= OMR_ACKNOWLEDGE_AFTER;
}

/* Moves the block out of a chunk into an offer, and leaves the frame's header and hash. */
static bool turn_into_offer(struct omr_stream *stream, Omr__Chunk *chunk, bool guess,
			    struct omr_error *err)
{
	size_t size = chunk->payload.len - OMR_BLOCK_HEADER;
	struct omr_block_offer *offer = malloc(sizeof(*offer) + size);

	if (!offer)
		return omr_fail_memory(err);
	*offer = (struct omr_block_offer){.sequence = chunk->sequence,
					  .end = stream->out.bytes + chunk->payload.len,
					  .guess = guess,
					  .size = size};
	memcpy(offer->bytes, chunk->payload.data + OMR_BLOCK_HEADER, size);
	STAILQ_INSERT_TAIL(&stream->out.offers, offer, link);
	chunk->offered = (uint32_t)size;
	chunk->payload.len = OMR_BLOCK_HEADER;
	return true;
}

/* Handles a chunk that is one block frame: a server caches the block, and a client may offer it. */
static bool keep_or_offer(struct omr_stream *stream, Omr__Chunk *chunk, struct omr_error *err)
{
	struct omr_transport *transport = stream->transport;
	struct omr_hash hash = omr_frame_hash_at(chunk->payload.data);
	enum omr_dedup_choice kind;

	if (transport->cache) {
		transport->cache->keep(stream, hash, chunk->payload.data + OMR_BLOCK_HEADER,
				       chunk->payload.len - OMR_BLOCK_HEADER);
		return true;
	}
	kind = transport->always_hash
		       ? OMR_DEDUP_OFFER
		       : omr_dedup_choose(transport->dedup, hash,
					  stream->out.bytes - stream->out.acknowledged +
						  omr_ring_readable(&stream->channel->in, NULL));
	return kind == OMR_DEDUP_SEND ||
	       turn_into_offer(stream, chunk, kind == OMR_DEDUP_GUESS, err);
}

static bool send_composed(struct omr_stream *stream, Omr__Chunk chunk, bool is_block,
			  struct omr_error *err)
{
	struct omr_ring *ring = &stream->channel->in;
	size_t size = chunk.payload.len, left;

	if ((is_block && !keep_or_offer(stream, &chunk, err)) ||
	    !omr_stream_send_chunk(stream, chunk, err))
		return false;
	stream->out.sequence = omr_max(stream->out.sequence, chunk.sequence);
	stream->out.finished = omr_max(stream->out.finished, chunk.finished);
	stream->out.closed = chunk.closed[0];
	stream->out.bytes += size;
	omr_ring_consume(ring, size);
	/* A writer that has filled the ring sleeps until half of the ring is free. */
	left = omr_ring_readable(ring, NULL);
	if (left <= OMR_RING_SIZE / 2 && left + size > OMR_RING_SIZE / 2)
		omr_shm_wake_app(stream->channel->shm);
	return true;
}

static enum omr_sent classify(const struct omr_stream *stream, const Omr__Chunk *chunk)
{
	if (omr_ring_readable(&stream->channel->in, NULL) >= OMR_MIN_BLOCK)
		return OMR_SENT_PLENTY;
	if (chunk->payload.len)
		return OMR_SENT_LITTLE;
	return chunk->sequence ? OMR_SENT_PROGRESS : OMR_SENT_NOTHING;
}

bool omr_stream_send(struct omr_stream *stream, enum omr_sent *sent, struct omr_error *err)
{
	struct omr_block_offer *offer;
	Omr__Chunk chunk;
	bool is_block;

	for (int i = 0; i < CHUNKS_PER_TURN && (offer = next_to_fill(stream)); i++) {
		*sent = OMR_SENT_PLENTY;
		if (!fill(stream, offer, err))
			return false;
	}
	for (int i = 0; i < CHUNKS_PER_TURN && compose(stream, &chunk, &is_block); i++) {
		enum omr_sent amount = classify(stream, &chunk);

		*sent = amount > *sent ? amount : *sent;
		if (!send_composed(stream, chunk, is_block, err))
			return false;
		if (amount != OMR_SENT_PLENTY)
			break;
	}
	return true;
}

bool omr_stream_send_has_work(const struct omr_stream *stream)
{
	Omr__Chunk chunk;
	bool is_block;

	return next_to_fill(stream) || compose(stream, &chunk, &is_block);
}
