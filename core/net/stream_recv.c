/* A lane's way in: from chunks, in order, to the local end's ring. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/ipc/frame.h"
#include "core/net/busy_poll.h"
#include "core/net/stream_internal.h"
#include "core/util/array.h"

enum parcel_state {
	HERE,
	SOUGHT, /* in the cache */
	WANTED, /* from the client */
};

/* A chunk's effect on the local end, or what remains of it. */
struct omr_recv_chunk {
	STAILQ_ENTRY(omr_recv_chunk) link;
	enum parcel_state state;
	uint64_t sequence;
	const uint8_t *bytes;
	size_t size;
	uint64_t finished;
	char *closed;	  /* or NULL */
	uint8_t *storage; /* of the bytes, once the parcel is in the backlog */
	size_t spare;	  /* room in that, after the bytes */
};

static void drop_first(struct omr_stream *lane)
{
	struct omr_recv_chunk *parcel = STAILQ_FIRST(&lane->in.backlog);

	STAILQ_REMOVE_HEAD(&lane->in.backlog, link);
	free(parcel->storage);
	free(parcel->closed);
	free(parcel);
}

void omr_stream_recv_free(struct omr_stream *lane)
{
	while (!STAILQ_EMPTY(&lane->in.backlog))
		drop_first(lane);
}

/* Returns whether all of it has gone. */
static bool deliver(struct omr_stream *lane, struct omr_recv_chunk *parcel)
{
	uint8_t *room;
	size_t size = omr_min(parcel->size, omr_ring_writable(&lane->channel->out, &room));

	if (parcel->state != HERE)
		return false;
	if (size) {
		memcpy(room, parcel->bytes, size);
		omr_ring_publish(&lane->channel->out, size);
		lane->in.delivered += size;
		parcel->bytes += size;
		parcel->size -= size;
	}
	if (parcel->size == 0 && parcel->finished)
		lane->channel->state->finished = parcel->finished;
	if (parcel->size == 0 && parcel->closed)
		omr_stream_close_local(lane, parcel->closed);
	lane->in.stirred |= size || parcel->size == 0;
	return parcel->size == 0;
}

void omr_stream_recv_deliver(struct omr_stream *lane)
{
	struct omr_recv_chunk *parcel;

	if (!STAILQ_EMPTY(&lane->in.backlog)) {
		while ((parcel = STAILQ_FIRST(&lane->in.backlog)) && deliver(lane, parcel))
			drop_first(lane);
		lane->channel->out.state->starved = parcel && parcel->state == HERE;
	}
	/* Once for all that has come since the last turn. */
	if (lane->in.stirred)
		omr_shm_wake_app(lane->channel->shm);
	lane->in.stirred = false;
}

bool omr_stream_recv_has_work(const struct omr_stream *lane)
{
	const struct omr_recv_chunk *parcel = STAILQ_FIRST(&lane->in.backlog);

	return parcel && parcel->state == HERE &&
	       omr_ring_writable(&lane->channel->out, NULL) >= OMR_RING_SIZE / 2;
}

static bool store(struct omr_recv_chunk *parcel, const uint8_t *bytes, struct omr_error *err)
{
	if (parcel->size == 0)
		return true;
	parcel->spare = omr_max(parcel->size, OMR_MIN_BLOCK) - parcel->size;
	parcel->storage = malloc(parcel->size + parcel->spare);
	if (!parcel->storage)
		return omr_fail_memory(err);
	parcel->bytes = memcpy(parcel->storage, bytes, parcel->size);
	return true;
}

/* So that a window full of tiny chunks takes no more memory than one of large ones. */
static bool merge(struct omr_recv_chunk *last, const struct omr_recv_chunk *parcel)
{
	if (last->state != HERE || parcel->state != HERE || parcel->size > last->spare ||
	    (parcel->closed && !last->closed))
		return false;
	if (parcel->size)
		memcpy((uint8_t *)last->bytes + last->size, parcel->bytes, parcel->size);
	last->size += parcel->size;
	last->spare -= parcel->size;
	last->finished = omr_max(last->finished, parcel->finished);
	return true;
}

static bool shelve(struct omr_stream *lane, const struct omr_recv_chunk *parcel,
		   struct omr_error *err)
{
	struct omr_recv_chunk *copy;

	if (!STAILQ_EMPTY(&lane->in.backlog) && merge(lane->in.last, parcel))
		return true;
	copy = malloc(sizeof(*copy));
	if (!copy)
		return omr_fail_memory(err);
	*copy = *parcel;
	copy->closed = parcel->closed ? strdup(parcel->closed) : NULL;
	STAILQ_INSERT_TAIL(&lane->in.backlog, copy, link);
	lane->in.last = copy;
	if (parcel->closed && !copy->closed)
		return omr_fail_memory(err);
	return parcel->state != HERE || store(copy, parcel->bytes, err);
}

static struct omr_recv_chunk *find(const struct omr_stream *lane, uint64_t sequence,
				   enum parcel_state state)
{
	struct omr_recv_chunk *parcel;

	STAILQ_FOREACH(parcel, &lane->in.backlog, link)
		if (parcel->sequence == sequence)
			return parcel->state == state ? parcel : NULL;
	return NULL;
}

bool omr_stream_finish_lookup(struct omr_stream *lane, uint64_t sequence, uint8_t *bytes,
			      size_t size, struct omr_error *err)
{
	struct omr_recv_chunk *parcel = find(lane, sequence, SOUGHT);
	Omr__Packet packet = OMR__PACKET__INIT;
	Omr__BlockRequest block_request = OMR__BLOCK_REQUEST__INIT;

	if (parcel && bytes && size == parcel->size) {
		parcel->bytes = parcel->storage = bytes;
		parcel->state = HERE;
		return true;
	}
	free(bytes);
	if (!parcel)
		return true;
	parcel->state = WANTED;
	block_request.channel = lane->number;
	block_request.sequence = sequence;
	packet.body_case = OMR__PACKET__BODY_BLOCK_REQUEST;
	packet.block_request = &block_request;
	return omr_transport_send(lane->peer, &packet, err);
}

/* A block that has crossed the link is one that the server's cache should have from now on. */
static void note_block(struct omr_stream *lane, const Omr__Chunk *chunk, struct omr_hash hash)
{
	if (lane->peer->cache)
		lane->peer->cache->keep(lane, hash, chunk->payload.data, chunk->payload.len);
	if (lane->peer->offerer)
		omr_dedup_remember(lane->peer->offerer, hash);
}

static bool take_fill(struct omr_stream *lane, const Omr__Chunk *chunk, struct omr_error *err)
{
	struct omr_recv_chunk *parcel = find(lane, chunk->fills, WANTED);

	if (!parcel || parcel->size != chunk->payload.len)
		return omr_fail(err, OMR_ERR_INVALID,
				"the peer sent a block that was not asked for");
	parcel->state = HERE;
	parcel->bytes = chunk->payload.data;
	return (parcel == STAILQ_FIRST(&lane->in.backlog) && deliver(lane, parcel)) ||
	       store(parcel, parcel->bytes, err);
}

static bool admit(struct omr_stream *lane, const Omr__Chunk *chunk, size_t size,
		  struct omr_error *err)
{
	if (chunk->sequence != lane->in.sequence + 1)
		return omr_fail(err, OMR_ERR_INVALID, "chunk %" PRIu64 " came after chunk %" PRIu64,
				chunk->sequence, lane->in.sequence);
	if (size > OMR_MAX_CHUNK || lane->in.bytes + size - lane->in.acknowledged > OMR_WINDOW)
		return omr_fail(err, OMR_ERR_INVALID, "the peer sent more than its window allows");
	lane->in.sequence++;
	lane->in.bytes += size;
	return true;
}

static bool take_offer(struct omr_stream *lane, const Omr__Chunk *chunk, struct omr_hash hash,
		       struct omr_error *err)
{
	struct omr_recv_chunk parcel = {
		.state = SOUGHT, .sequence = chunk->sequence, .size = chunk->offered};

	if (!lane->peer->cache || chunk->payload.len || parcel.size < OMR_MIN_BLOCK)
		return omr_fail(err, OMR_ERR_INVALID,
				"the peer made an offer that is out of place");
	return admit(lane, chunk, parcel.size, err) && shelve(lane, &parcel, err) &&
	       lane->peer->cache->find(lane, chunk->sequence, hash, err);
}

static bool take_bytes(struct omr_stream *lane, const Omr__Chunk *chunk, struct omr_error *err)
{
	struct omr_recv_chunk parcel = {.bytes = chunk->payload.data, .size = chunk->payload.len};

	if (!admit(lane, chunk, parcel.size, err))
		return false;
	if (lane->role == OMR_STREAM_CLIENT) {
		lane->channel->state->link_stats.kernel_time = chunk->kernel_time;
		parcel.finished = chunk->finished;
		parcel.closed = chunk->closed[0] ? chunk->closed : NULL;
	} else if (parcel.size == 0) {
		return true;
	}
	if (parcel.size && parcel.size < OMR_MIN_BLOCK)
		omr_busy_poll_record_activity();
	return (STAILQ_EMPTY(&lane->in.backlog) && deliver(lane, &parcel)) ||
	       shelve(lane, &parcel, err);
}

bool omr_stream_handle_chunk(struct omr_stream *lane, Omr__Chunk *chunk, struct omr_error *err)
{
	struct omr_hash hash = {0};

	if (!omr_stream_send_handle_ack(lane, chunk->acknowledged, err) ||
	    !omr_transport_unpack_chunk(chunk, err))
		return false;
	if (chunk->hash.len == sizeof(hash))
		memcpy(&hash, chunk->hash.data, sizeof(hash));
	if (chunk->offered)
		return take_offer(lane, chunk, hash, err);
	if (chunk->hash.len && chunk->payload.len >= OMR_MIN_BLOCK &&
	    chunk->payload.len <= OMR_MAX_BLOCK)
		note_block(lane, chunk, hash);
	if (chunk->fills)
		return take_fill(lane, chunk, err);
	return (chunk->sequence == 0 && chunk->payload.len == 0) || take_bytes(lane, chunk, err);
}
