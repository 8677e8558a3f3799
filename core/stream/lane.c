#include "core/stream/lane.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/array.h"
#include "core/stream/protocol.h"

enum {
	ACKNOWLEDGE_AFTER = OMR_WINDOW / 16,
	CHUNKS_PER_TURN = 8,
};

/* A chunk's effect on the local end, or what remains of it. */
struct omr_parcel {
	STAILQ_ENTRY(omr_parcel) link;
	const uint8_t *bytes;
	size_t size;
	uint64_t finished;
	const char *closed; /* or NULL */
};

void omr_lane_init(struct omr_lane *lane, enum omr_lane_role role, uint32_t number,
		   struct omr_channel *channel, const struct omr_wire *wire)
{
	*lane = (struct omr_lane){.role = role, .number = number, .channel = channel, .wire = wire};
	STAILQ_INIT(&lane->in.backlog);
}

static void drop_first_parcel(struct omr_lane *lane)
{
	struct omr_parcel *parcel = STAILQ_FIRST(&lane->in.backlog);

	STAILQ_REMOVE_HEAD(&lane->in.backlog, link);
	free(parcel);
}

void omr_lane_free(struct omr_lane *lane)
{
	while (!STAILQ_EMPTY(&lane->in.backlog))
		drop_first_parcel(lane);
}

void omr_lane_close_remote(struct omr_lane *lane, const char *reason)
{
	lane->out.closing = reason;
}

void omr_lane_close_local(struct omr_lane *lane, const char *reason)
{
	struct omr_channel_state *state = lane->channel->state;

	if (state->closed)
		return;
	snprintf(state->remark, sizeof(state->remark), "%s", reason);
	state->closed = true;
	omr_pipe_wake_end(lane->channel->pipe);
}

/* Returns whether all of it fitted. */
static bool deliver(struct omr_lane *lane, struct omr_parcel *parcel)
{
	uint8_t *room;
	size_t size = omr_min(parcel->size, omr_ring_writable(&lane->channel->out, &room));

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
		omr_lane_close_local(lane, parcel->closed);
	if (size || parcel->size == 0)
		omr_pipe_wake_end(lane->channel->pipe);
	return parcel->size == 0;
}

static bool shelve(struct omr_lane *lane, const struct omr_parcel *parcel, struct omr_error *err)
{
	size_t reason_size = parcel->closed ? strlen(parcel->closed) + 1 : 0;
	struct omr_parcel *copy = malloc(sizeof(*copy) + parcel->size + reason_size);
	char *storage = (char *)(copy + 1);

	if (!copy)
		return omr_fail_memory(err);
	*copy = *parcel;
	if (parcel->size)
		copy->bytes = memcpy(storage, parcel->bytes, parcel->size);
	if (parcel->closed)
		copy->closed = memcpy(storage + parcel->size, parcel->closed, reason_size);
	STAILQ_INSERT_TAIL(&lane->in.backlog, copy, link);
	lane->channel->out.state->starved = true;
	return true;
}

bool omr_lane_receive(struct omr_lane *lane, const Omr__Chunk *chunk, struct omr_error *err)
{
	struct omr_parcel parcel = {.bytes = chunk->payload.data, .size = chunk->payload.len};

	if (chunk->acknowledged > lane->out.bytes)
		return omr_fail(err, OMR_INVALID, "the peer acknowledged bytes that were not sent");
	lane->out.acknowledged = omr_max(lane->out.acknowledged, chunk->acknowledged);
	if (chunk->sequence == 0 && parcel.size == 0)
		return true;
	if (chunk->sequence != lane->in.sequence + 1)
		return omr_fail(err, OMR_INVALID, "chunk %" PRIu64 " came after chunk %" PRIu64,
				chunk->sequence, lane->in.sequence);
	if (parcel.size > OMR_MAX_CHUNK ||
	    lane->in.bytes + parcel.size - lane->in.acknowledged > OMR_WINDOW)
		return omr_fail(err, OMR_INVALID, "the peer sent more than its window allows");
	lane->in.sequence++;
	lane->in.bytes += parcel.size;

	if (lane->role == OMR_LANE_CLIENT) {
		parcel.finished = chunk->finished;
		parcel.closed = chunk->closed[0] ? chunk->closed : NULL;
	} else if (parcel.size == 0) {
		return true;
	}
	return (STAILQ_EMPTY(&lane->in.backlog) && deliver(lane, &parcel)) ||
	       shelve(lane, &parcel, err);
}

static void deliver_backlog(struct omr_lane *lane)
{
	struct omr_parcel *parcel;

	if (STAILQ_EMPTY(&lane->in.backlog))
		return;
	while ((parcel = STAILQ_FIRST(&lane->in.backlog)) && deliver(lane, parcel))
		drop_first_parcel(lane);
	lane->channel->out.state->starved = parcel != NULL;
}

/* Fills in the next chunk, and returns whether it is worth sending. */
static bool compose(const struct omr_lane *lane, Omr__Chunk *chunk)
{
	/* Read before the ring, so that it cannot overtake the answers that it vouches for. */
	uint64_t finished = lane->role == OMR_LANE_SERVER ? lane->channel->state->finished : 0;
	uint64_t window = OMR_WINDOW - (lane->out.bytes - lane->out.acknowledged);
	const uint8_t *bytes;
	size_t readable = omr_ring_readable(&lane->channel->in, &bytes);

	if (lane->out.closed)
		return false;
	*chunk = (Omr__Chunk)OMR__CHUNK__INIT;
	chunk->channel = lane->number;
	chunk->acknowledged = lane->in.delivered;
	chunk->payload.data = (uint8_t *)bytes;
	chunk->payload.len = omr_min(omr_min(readable, window), OMR_MAX_CHUNK);
	if (chunk->payload.len == readable) {
		chunk->finished = finished > lane->out.finished ? finished : 0;
		if (lane->out.closing)
			chunk->closed = (char *)lane->out.closing;
	}
	if (chunk->payload.len || chunk->finished || chunk->closed[0])
		chunk->sequence = lane->out.sequence + 1;
	return chunk->sequence || lane->in.delivered - lane->in.acknowledged >= ACKNOWLEDGE_AFTER;
}

static bool send_chunk(struct omr_lane *lane, Omr__Chunk *chunk, struct omr_error *err)
{
	Omr__Packet packet = OMR__PACKET__INIT;

	packet.body_case = OMR__PACKET__BODY_CHUNK;
	packet.chunk = chunk;
	if (!omr_wire_send(lane->wire, &packet, err))
		return false;
	lane->in.acknowledged = chunk->acknowledged;
	lane->out.sequence = omr_max(lane->out.sequence, chunk->sequence);
	lane->out.finished = omr_max(lane->out.finished, chunk->finished);
	lane->out.closed = chunk->closed[0];
	lane->out.bytes += chunk->payload.len;
	omr_ring_consume(&lane->channel->in, chunk->payload.len);
	/* Only an end that had nearly filled the ring can be waiting for room. */
	if (chunk->payload.len && omr_ring_readable(&lane->channel->in, NULL) >= OMR_RING_SIZE / 2)
		omr_pipe_wake_end(lane->channel->pipe);
	return true;
}

static bool has_work(const struct omr_lane *lane)
{
	Omr__Chunk chunk;

	return compose(lane, &chunk) ||
	       (!STAILQ_EMPTY(&lane->in.backlog) &&
		omr_ring_writable(&lane->channel->out, NULL) >= OMR_RING_SIZE / 2);
}

bool omr_lanes_tend(struct omr_pipe *pipe, struct omr_lane *lanes, uint64_t *timeout,
		    struct omr_error *err)
{
	bool hurried = omr_pipe_relay_wakes(pipe), sent = false, more = false;

	for (size_t i = 0; i < pipe->count; i++) {
		Omr__Chunk chunk;

		deliver_backlog(&lanes[i]);
		for (int turn = 0; turn < CHUNKS_PER_TURN && compose(&lanes[i], &chunk); turn++) {
			if (!send_chunk(&lanes[i], &chunk, err))
				return false;
			sent = true;
			more = more || turn + 1 == CHUNKS_PER_TURN;
			if (chunk.payload.len < OMR_MAX_CHUNK)
				break;
		}
	}

	/* Where small things keep coming and nobody waits, one chunk can carry many. */
	if (sent && !hurried && !more) {
		*timeout = omr_min(*timeout, omr_pipe_relay_dozes(pipe) ? OMR_DOZE : 0);
		return true;
	}
	omr_pipe_relay_sleeps(pipe);
	for (size_t i = 0; i < pipe->count; i++)
		if (has_work(&lanes[i]))
			*timeout = 0;
	return true;
}
