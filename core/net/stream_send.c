/* A lane's way out: from the local end's ring to chunks, with each block in one of its own. */
#include <stdlib.h>
#include <string.h>

#include "core/ipc/frame.h"
#include "core/net/stream_internal.h"
#include "core/util/array.h"

enum {
	CHUNKS_PER_TURN = 8,
	SLOW_CHUNK = 2 * (OMR_FRAME_HEADER +
			  OMR_MAX_FRAME), /* a large one would hold up other streams */
	SMALLEST_WINDOW = OMR_WINDOW / 4,
	WINDOW_BYTES_PER_NANOSECOND = 2, /* of the round trip: more than CURVE can carry */
};

struct omr_block_offer {
	STAILQ_ENTRY(omr_block_offer) link;
	uint64_t sequence, end; /* where the stream is after it */
	struct omr_hash hash;
	bool guess;
	enum {
		OPEN,
		WANTED,
		FILLED
	} state;
	size_t size;
	uint8_t bytes[];
};

static void drop_first_offer(struct omr_stream *lane)
{
	struct omr_block_offer *offer = STAILQ_FIRST(&lane->out.offers);

	STAILQ_REMOVE_HEAD(&lane->out.offers, link);
	lane->out.wanted -= offer->state == WANTED;
	free(offer);
}

void omr_stream_send_free(struct omr_stream *lane)
{
	while (!STAILQ_EMPTY(&lane->out.offers))
		drop_first_offer(lane);
}

bool omr_stream_send_handle_ack(struct omr_stream *lane, uint64_t bytes, struct omr_error *err)
{
	const struct omr_block_offer *offer;

	if (bytes > lane->out.bytes)
		return omr_fail(err, OMR_ERR_INVALID,
				"the peer acknowledged bytes that were not sent");
	lane->out.acknowledged = omr_max(lane->out.acknowledged, bytes);
	while ((offer = STAILQ_FIRST(&lane->out.offers)) && offer->end <= bytes) {
		if (offer->guess)
			omr_dedup_learn(lane->peer->offerer, offer->state == OPEN);
		drop_first_offer(lane);
	}
	return true;
}

bool omr_stream_handle_block_request(struct omr_stream *lane, uint64_t sequence,
				     struct omr_error *err)
{
	struct omr_block_offer *offer;

	STAILQ_FOREACH(offer, &lane->out.offers, link)
		if (offer->sequence == sequence && offer->state == OPEN) {
			offer->state = WANTED;
			lane->out.wanted++;
			return true;
		}
	return omr_fail(err, OMR_ERR_INVALID, "the peer asked for a block that is not on offer");
}

/*
 * Near by, more would only sit in queues, cooling in the caches; and would all be offered before
 * the link could show that it is too fast for that.
 */
static uint64_t window_of(const struct omr_stream *lane)
{
	return omr_min(SMALLEST_WINDOW +
			       lane->peer->pace.quickest_echo * WINDOW_BYTES_PER_NANOSECOND,
		       OMR_WINDOW);
}

/*
 * Missed blocks may use only half of the window. Offers run ahead in the other half, so their
 * answers are back before the link runs dry.
 */
static struct omr_block_offer *next_to_fill(const struct omr_stream *lane)
{
	struct omr_block_offer *offer = STAILQ_FIRST(&lane->out.offers);

	if (!lane->out.wanted || !omr_transport_has_room(lane->peer))
		return NULL;
	while (offer && offer->state != WANTED)
		offer = STAILQ_NEXT(offer, link);
	return offer && offer->end - lane->out.acknowledged <= window_of(lane) / 2 ? offer : NULL;
}

static void start_chunk(const struct omr_stream *lane, Omr__Chunk *chunk)
{
	*chunk = (Omr__Chunk)OMR__CHUNK__INIT;
	chunk->channel = lane->number;
	chunk->acknowledged = lane->in.delivered;
}

static bool send_chunk(struct omr_stream *lane, const Omr__Chunk *chunk, struct omr_error *err)
{
	lane->in.acknowledged = chunk->acknowledged;
	return omr_transport_send_chunk(lane->peer, chunk, err);
}

static bool fill(struct omr_stream *lane, struct omr_block_offer *offer, struct omr_error *err)
{
	Omr__Chunk chunk;

	offer->state = FILLED;
	lane->out.wanted--;
	start_chunk(lane, &chunk);
	chunk.fills = offer->sequence;
	chunk.hash = (ProtobufCBinaryData){sizeof(offer->hash), (uint8_t *)&offer->hash};
	chunk.payload = (ProtobufCBinaryData){offer->size, offer->bytes};
	return send_chunk(lane, &chunk, err);
}

/* Gives the size of the frames at the front that can go together: one block, or none. */
static size_t measure(const uint8_t *bytes, size_t readable, size_t limit, bool caching,
		      bool *is_block)
{
	size_t taken = 0;

	*is_block = false;
	while (taken < readable && !*is_block) {
		struct omr_frame frame = omr_frame_at(bytes + taken);
		/* Ends publish whole frames, but a worker may have scribbled. */
		size_t size = omr_min(OMR_FRAME_HEADER + frame.size, readable - taken);
		bool block = caching && frame.kind == OMR_FRAME_BLOCK && size >= OMR_MIN_BLOCK;

		if (size > limit - taken || (block && taken))
			break;
		taken += size;
		*is_block = block;
	}
	return taken;
}

/* Fills in the next chunk, and returns whether it is worth sending. */
static bool compose(const struct omr_stream *lane, Omr__Chunk *chunk, bool *is_block)
{
	/* Read before the ring, so that it cannot overtake the answers that it vouches for. */
	uint64_t finished = lane->role == OMR_STREAM_SERVER ? lane->channel->state->finished : 0;
	uint64_t largest = omr_hashing_pays(lane->peer->pace.rate) ? SLOW_CHUNK : OMR_MAX_CHUNK;
	uint64_t whole = window_of(lane);
	uint64_t window = whole - omr_min(whole, lane->out.bytes - lane->out.acknowledged);
	const uint8_t *bytes;
	size_t readable = omr_ring_readable(&lane->channel->in, &bytes);

	if (lane->out.closed || !omr_transport_has_room(lane->peer))
		return false;
	start_chunk(lane, chunk);
	chunk->payload.data = (uint8_t *)bytes;
	chunk->payload.len = measure(bytes, readable, omr_min(window, largest),
				     omr_transport_caches(lane->peer), is_block);
	if (chunk->payload.len == readable) {
		chunk->finished = finished > lane->out.finished ? finished : 0;
		if (lane->out.closing)
			chunk->closed = (char *)lane->out.closing;
	}
	if (lane->role == OMR_STREAM_SERVER)
		chunk->kernel_time = lane->channel->state->worker_stats.kernel_nanoseconds;
	if (chunk->payload.len || chunk->finished || chunk->closed[0])
		chunk->sequence = lane->out.sequence + 1;
	return chunk->sequence ||
	       lane->in.delivered - lane->in.acknowledged >= OMR_ACKNOWLEDGE_AFTER;
}

/* Keeps the chunk's bytes, and leaves only their size in it. */
static bool turn_into_offer(struct omr_stream *lane, Omr__Chunk *chunk, struct omr_hash hash,
			    bool guess, struct omr_error *err)
{
	size_t size = chunk->payload.len;
	struct omr_block_offer *offer = malloc(sizeof(*offer) + size);

	if (!offer)
		return omr_fail_memory(err);
	*offer = (struct omr_block_offer){.sequence = chunk->sequence,
					  .end = lane->out.bytes + size,
					  .hash = hash,
					  .guess = guess,
					  .size = size};
	memcpy(offer->bytes, chunk->payload.data, size);
	STAILQ_INSERT_TAIL(&lane->out.offers, offer, link);
	chunk->offered = (uint32_t)size;
	chunk->payload.len = 0;
	return true;
}

static bool name_block(struct omr_stream *lane, Omr__Chunk *chunk, struct omr_hash *hash,
		       struct omr_error *err)
{
	struct omr_transport *peer = lane->peer;
	enum omr_dedup_choice kind;

	*hash = omr_hash_of(chunk->payload.data, chunk->payload.len);
	chunk->hash = (ProtobufCBinaryData){sizeof(*hash), (uint8_t *)hash};
	if (peer->cache) {
		peer->cache->keep(lane, *hash, chunk->payload.data, chunk->payload.len);
		return true;
	}
	kind = peer->always_hash
		       ? OMR_DEDUP_OFFER
		       : omr_dedup_choose(peer->offerer, *hash,
					  lane->out.bytes - lane->out.acknowledged +
						  omr_ring_readable(&lane->channel->in, NULL));
	return kind == OMR_DEDUP_SEND ||
	       turn_into_offer(lane, chunk, *hash, kind == OMR_DEDUP_GUESS, err);
}

static bool send_composed(struct omr_stream *lane, Omr__Chunk chunk, bool is_block,
			  struct omr_error *err)
{
	struct omr_ring *ring = &lane->channel->in;
	size_t size = chunk.payload.len, left;
	struct omr_hash hash;

	if ((is_block && !name_block(lane, &chunk, &hash, err)) || !send_chunk(lane, &chunk, err))
		return false;
	lane->out.sequence = omr_max(lane->out.sequence, chunk.sequence);
	lane->out.finished = omr_max(lane->out.finished, chunk.finished);
	lane->out.closed = chunk.closed[0];
	lane->out.bytes += size;
	omr_ring_consume(ring, size);
	/* An end that filled the ring sleeps until half of it is free. */
	left = omr_ring_readable(ring, NULL);
	if (left <= OMR_RING_SIZE / 2 && left + size > OMR_RING_SIZE / 2)
		omr_shm_wake_app(lane->channel->shm);
	return true;
}

static enum omr_sent weigh(const struct omr_stream *lane, const Omr__Chunk *chunk)
{
	if (omr_ring_readable(&lane->channel->in, NULL) >= OMR_MIN_BLOCK)
		return OMR_SENT_PLENTY;
	if (chunk->payload.len)
		return OMR_SENT_LITTLE;
	return chunk->sequence ? OMR_SENT_PROGRESS : OMR_SENT_NOTHING;
}

bool omr_stream_send(struct omr_stream *lane, enum omr_sent *turn, struct omr_error *err)
{
	struct omr_block_offer *offer;
	Omr__Chunk chunk;
	bool is_block;

	for (int i = 0; i < CHUNKS_PER_TURN && (offer = next_to_fill(lane)); i++) {
		*turn = OMR_SENT_PLENTY;
		if (!fill(lane, offer, err))
			return false;
	}
	for (int i = 0; i < CHUNKS_PER_TURN && compose(lane, &chunk, &is_block); i++) {
		enum omr_sent weight = weigh(lane, &chunk);

		*turn = weight > *turn ? weight : *turn;
		if (!send_composed(lane, chunk, is_block, err))
			return false;
		if (weight != OMR_SENT_PLENTY)
			break;
	}
	return true;
}

bool omr_stream_send_has_work(const struct omr_stream *lane)
{
	Omr__Chunk chunk;
	bool is_block;

	return next_to_fill(lane) || compose(lane, &chunk, &is_block);
}
