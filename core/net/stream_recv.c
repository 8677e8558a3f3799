/* The receiving half of a stream: writes chunks, in order, to the application side's ring. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/ipc/frame.h"
#include "core/net/busy_poll.h"
#include "core/net/stream_internal.h"
#include "core/util/array.h"

enum {
	LONE_MESSAGE = 1024 /* a larger chunk is data or a batch, for which nobody is waiting yet */
};

enum recv_state {
	READY,
	IN_CACHE_LOOKUP,
	REQUESTED, /* missed the cache, and has been requested from the client */
};

/* The part of a received chunk that has not been delivered yet. */
struct omr_recv_chunk {
	STAILQ_ENTRY(omr_recv_chunk) link;
	enum recv_state state;
	uint64_t sequence; /* of an offered block, as is `hash` */
	struct omr_hash hash;
	const uint8_t *bytes;
	size_t size;
	uint64_t finished;
	char *closed;	  /* the close reason, or NULL */
	uint8_t *storage; /* owns the bytes once the chunk is in the backlog */
	size_t spare;	  /* room in `storage` after the bytes */
};

static void drop_first(struct omr_stream *stream)
{
	struct omr_recv_chunk *item = STAILQ_FIRST(&stream->in.backlog);

	STAILQ_REMOVE_HEAD(&stream->in.backlog, link);
	free(item->storage);
	free(item->closed);
	free(item);
}

void omr_stream_recv_free(struct omr_stream *stream)
{
	while (!STAILQ_EMPTY(&stream->in.backlog))
		drop_first(stream);
}

/* Writes as much of a chunk as fits to the ring. Returns true if none of it is left. */
static bool deliver(struct omr_stream *stream, struct omr_recv_chunk *item)
{
	uint8_t *room;
	size_t size = omr_min(item->size, omr_ring_writable(&stream->channel->out, &room));

	if (item->state != READY)
		return false;
	if (size) {
		memcpy(room, item->bytes, size);
		omr_ring_publish(&stream->channel->out, size);
		stream->in.delivered += size;
		item->bytes += size;
		item->size -= size;
	}
	if (item->size == 0 && item->finished)
		stream->channel->state->finished = item->finished;
	if (item->size == 0 && item->closed)
		omr_stream_close_local(stream, item->closed);
	stream->in.needs_wakeup |= size || item->size == 0;
	return item->size == 0;
}

void omr_stream_recv_deliver(struct omr_stream *stream)
{
	struct omr_recv_chunk *item;

	if (!STAILQ_EMPTY(&stream->in.backlog)) {
		while ((item = STAILQ_FIRST(&stream->in.backlog)) && deliver(stream, item))
			drop_first(stream);
		stream->channel->out.state->has_backlog = item && item->state == READY;
	}
	/* One wake-up covers everything delivered since the last turn. */
	if (stream->in.needs_wakeup)
		omr_shm_wake_app(stream->channel->shm);
	stream->in.needs_wakeup = false;
}

bool omr_stream_recv_has_work(const struct omr_stream *stream)
{
	const struct omr_recv_chunk *item = STAILQ_FIRST(&stream->in.backlog);

	return item && item->state == READY &&
	       omr_ring_writable(&stream->channel->out, NULL) >= OMR_RING_SIZE / 2;
}

static bool store(struct omr_recv_chunk *item, const uint8_t *bytes, struct omr_error *err)
{
	if (item->size == 0)
		return true;
	item->spare = omr_max(item->size, OMR_MIN_BLOCK) - item->size;
	item->storage = malloc(item->size + item->spare);
	if (!item->storage)
		return omr_fail_memory(err);
	item->bytes = memcpy(item->storage, bytes, item->size);
	return true;
}

/* Appends a chunk to the last if it fits, so tiny chunks take no more memory than large ones. */
static bool merge(struct omr_recv_chunk *last, const struct omr_recv_chunk *item)
{
	if (last->state != READY || item->state != READY || item->size > last->spare ||
	    (item->closed && !last->closed))
		return false;
	if (item->size)
		memcpy((uint8_t *)last->bytes + last->size, item->bytes, item->size);
	last->size += item->size;
	last->spare -= item->size;
	last->finished = omr_max(last->finished, item->finished);
	return true;
}

static bool enqueue(struct omr_stream *stream, const struct omr_recv_chunk *item,
		    struct omr_error *err)
{
	struct omr_recv_chunk *copy;

	if (!STAILQ_EMPTY(&stream->in.backlog) && merge(stream->in.last, item))
		return true;
	copy = malloc(sizeof(*copy));
	if (!copy)
		return omr_fail_memory(err);
	*copy = *item;
	copy->closed = item->closed ? strdup(item->closed) : NULL;
	STAILQ_INSERT_TAIL(&stream->in.backlog, copy, link);
	stream->in.last = copy;
	if (item->closed && !copy->closed)
		return omr_fail_memory(err);
	return item->state != READY || store(copy, item->bytes, err);
}

static struct omr_recv_chunk *find(const struct omr_stream *stream, uint64_t sequence,
				   enum recv_state state)
{
	struct omr_recv_chunk *item;

	STAILQ_FOREACH(item, &stream->in.backlog, link)
		if (item->sequence == sequence)
			return item->state == state ? item : NULL;
	return NULL;
}

bool omr_stream_finish_lookup(struct omr_stream *stream, uint64_t sequence, uint8_t *bytes,
			      size_t size, struct omr_error *err)
{
	struct omr_recv_chunk *item = find(stream, sequence, IN_CACHE_LOOKUP);
	Omr__Chunk request = OMR__CHUNK__INIT;

	if (item && bytes && size == item->size) {
		item->bytes = item->storage = bytes;
		item->state = READY;
		return true;
	}
	free(bytes);
	if (!item)
		return true;
	item->state = REQUESTED;
	request.requests = sequence;
	return omr_stream_send_chunk(stream, request, err);
}

/* Stores a received block in the cache (server), or records that the cache has it (client). */
static void record_block(struct omr_stream *stream, struct omr_hash hash, const uint8_t *bytes,
			 size_t size)
{
	if (stream->transport->cache)
		stream->transport->cache->keep(stream, hash, bytes, size);
	if (stream->transport->dedup)
		omr_dedup_remember(stream->transport->dedup, hash);
}

/* Handles a chunk that brings the bytes of a requested block. */
static bool handle_fill(struct omr_stream *stream, const Omr__Chunk *chunk, struct omr_error *err)
{
	struct omr_recv_chunk *item = find(stream, chunk->fills, REQUESTED);

	if (!item || item->size != chunk->payload.len)
		return omr_fail(err, OMR_ERR_INVALID,
				"the peer sent a block that was not asked for");
	item->state = READY;
	item->bytes = chunk->payload.data;
	record_block(stream, item->hash, item->bytes, item->size);
	return (item == STAILQ_FIRST(&stream->in.backlog) && deliver(stream, item)) ||
	       store(item, item->bytes, err);
}

/* Checks a chunk's sequence number and the window, then counts the chunk as received. */
static bool check_and_count(struct omr_stream *stream, const Omr__Chunk *chunk, size_t size,
			    struct omr_error *err)
{
	if (chunk->sequence != stream->in.sequence + 1)
		return omr_fail(err, OMR_ERR_INVALID, "chunk %" PRIu64 " came after chunk %" PRIu64,
				chunk->sequence, stream->in.sequence);
	if (size > OMR_MAX_CHUNK || stream->in.bytes + size - stream->in.acknowledged > OMR_WINDOW)
		return omr_fail(err, OMR_ERR_INVALID, "the peer sent more than its window allows");
	stream->in.sequence++;
	stream->in.bytes += size;
	return true;
}

/* Returns true if the chunk's payload and offered bytes make exactly one block frame. */
static bool is_block(const Omr__Chunk *chunk)
{
	size_t size = chunk->payload.len + chunk->offered;
	struct omr_frame frame;

	if (chunk->payload.len < OMR_BLOCK_HEADER || size < OMR_BLOCK_HEADER + OMR_MIN_BLOCK)
		return false;
	frame = omr_frame_at(chunk->payload.data);
	return frame.kind == OMR_FRAME_BLOCK && OMR_FRAME_HEADER + frame.size == size;
}

static bool handle_offer(struct omr_stream *stream, const Omr__Chunk *chunk, struct omr_error *err)
{
	struct omr_recv_chunk header = {.bytes = chunk->payload.data, .size = chunk->payload.len};
	struct omr_recv_chunk block = {
		.state = IN_CACHE_LOOKUP, .sequence = chunk->sequence, .size = chunk->offered};

	if (!stream->transport->cache || header.size != OMR_BLOCK_HEADER || !is_block(chunk))
		return omr_fail(err, OMR_ERR_INVALID,
				"the peer made an offer that is out of place");
	block.hash = omr_frame_hash_at(header.bytes);
	return check_and_count(stream, chunk, header.size + block.size, err) &&
	       enqueue(stream, &header, err) && enqueue(stream, &block, err) &&
	       stream->transport->cache->find(stream, block.sequence, block.hash, err);
}

static bool handle_bytes(struct omr_stream *stream, const Omr__Chunk *chunk, struct omr_error *err)
{
	struct omr_recv_chunk item = {.bytes = chunk->payload.data, .size = chunk->payload.len};

	if (!check_and_count(stream, chunk, item.size, err))
		return false;
	if (stream->role == OMR_STREAM_CLIENT) {
		stream->channel->state->link.stats.kernel_time = chunk->kernel_time;
		item.finished = chunk->finished;
		item.closed = chunk->closed[0] ? chunk->closed : NULL;
	} else if (item.size == 0) {
		return true;
	}
	if (is_block(chunk))
		record_block(stream, omr_frame_hash_at(item.bytes), item.bytes + OMR_BLOCK_HEADER,
			     item.size - OMR_BLOCK_HEADER);
	else if (item.size && item.size < LONE_MESSAGE)
		omr_busy_poll_record_activity();
	return (STAILQ_EMPTY(&stream->in.backlog) && deliver(stream, &item)) ||
	       enqueue(stream, &item, err);
}

bool omr_stream_handle_chunk(struct omr_stream *stream, Omr__Chunk *chunk, struct omr_error *err)
{
	if (!omr_stream_send_handle_ack(stream, chunk->acknowledged, err))
		return false;
	if (chunk->offered)
		return handle_offer(stream, chunk, err);
	if (chunk->requests)
		return omr_stream_send_handle_request(stream, chunk->requests, err);
	if (chunk->fills)
		return handle_fill(stream, chunk, err);
	return (chunk->sequence == 0 && chunk->payload.len == 0) ||
	       handle_bytes(stream, chunk, err);
}
