#include "core/ipc/framer.h"

#include <stdlib.h>
#include <string.h>

#include "core/util/array.h"

enum {
	ARENA_SIZE = 64 << 10
};

bool omr_framer_open(struct omr_framer *framer, struct omr_error *err)
{
	framer->record_limit = OMR_MAX_RECORD;
	framer->send_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	framer->gathered = malloc(OMR_MAX_BLOCK);
	return framer->gathered ? omr_arena_init(&framer->arena, ARENA_SIZE, err)
				: omr_fail_memory(err);
}

bool omr_framer_peek(const struct omr_framer *framer, struct omr_frame *frame)
{
	const struct omr_ring *ring = &framer->channel->in;
	const uint8_t *bytes;
	uint64_t position;
	size_t readable;

	do {
		position = ring->state->read;
		readable = omr_ring_readable(ring, &bytes);
		if (readable < OMR_FRAME_HEADER)
			return false;
		*frame = omr_frame_at(bytes);
		atomic_signal_fence(memory_order_seq_cst); /* x86 keeps loads in order */
	} while (position != ring->state->read);

	return readable - OMR_FRAME_HEADER >= frame->size;
}

bool omr_framer_next(struct omr_framer *framer, struct omr_frame *frame, struct omr_error *err)
{
	for (;;) {
		uint32_t seen = omr_shm_events(framer->channel->shm);

		if (omr_framer_peek(framer, frame) && frame->kind != OMR_FRAME_EVENT)
			return true;
		if (!framer->wait(framer, OMR_FRAMER_NEED_INPUT, seen, err))
			return false;
	}
}

void omr_framer_consume(struct omr_framer *framer, const struct omr_frame *frame)
{
	struct omr_ring *ring = &framer->channel->in;

	omr_ring_consume(ring, OMR_FRAME_HEADER + frame->size);
	if (ring->state->has_backlog && omr_ring_readable(ring, NULL) <= OMR_RING_SIZE / 2)
		omr_shm_wake_relay(framer->channel->shm, true);
}

/* Returns room for a frame's bytes, and holds `send_lock` until finish_frame(). */
static uint8_t *begin_frame(struct omr_framer *framer, size_t size, struct omr_error *err)
{
	for (;;) {
		uint32_t seen = omr_shm_events(framer->channel->shm);
		uint8_t *bytes;

		pthread_mutex_lock(&framer->send_lock);
		if (omr_ring_writable(&framer->channel->out, &bytes) >= OMR_FRAME_HEADER + size)
			return bytes + OMR_FRAME_HEADER;
		pthread_mutex_unlock(&framer->send_lock);
		omr_shm_wake_relay(framer->channel->shm, true);
		if (!framer->wait(framer, OMR_FRAMER_NEED_ROOM, seen, err))
			return NULL;
	}
}

static void finish_frame(struct omr_framer *framer, enum omr_frame_kind kind, uint8_t *bytes,
			 size_t size)
{
	uint32_t header = (uint32_t)kind << OMR_FRAME_KIND_SHIFT | (uint32_t)size;
	struct omr_ring *ring = &framer->channel->out;

	memcpy(bytes - OMR_FRAME_HEADER, &header, OMR_FRAME_HEADER);
	omr_ring_publish(ring, OMR_FRAME_HEADER + size);
	pthread_mutex_unlock(&framer->send_lock);
	if (omr_ring_readable(ring, NULL) >= OMR_RING_SIZE / 8)
		omr_shm_wake_relay(framer->channel->shm, true);
}

bool omr_framer_send_frame(struct omr_framer *framer, enum omr_frame_kind kind, const void *bytes,
			   size_t size, struct omr_error *err)
{
	uint8_t *room = begin_frame(framer, size, err);

	if (!room)
		return false;
	memcpy(room, bytes, size);
	finish_frame(framer, kind, room, size);
	return true;
}

bool omr_framer_send_block(struct omr_framer *framer, struct omr_hash hash, const void *block,
			   size_t size, struct omr_error *err)
{
	uint8_t *room = begin_frame(framer, sizeof(hash) + size, err);

	if (!room)
		return false;
	memcpy(mempcpy(room, &hash, sizeof(hash)), block, size);
	finish_frame(framer, OMR_FRAME_BLOCK, room, sizeof(hash) + size);
	return true;
}

static bool send_in_parts(struct omr_framer *framer, const ProtobufCMessage *message, size_t size,
			  struct omr_error *err)
{
	uint8_t *bytes;
	bool ok = true;

	if (size > OMR_MAX_RECORD)
		return omr_fail(err, OMR_ERR_UNSUPPORTED,
				"describing this construct takes %zu bytes, and the limit is %d "
				"MiB; map its items in several constructs",
				size, OMR_MAX_RECORD >> 20);
	bytes = malloc(size);
	if (!bytes)
		return omr_fail_memory(err);
	protobuf_c_message_pack(message, bytes);
	for (size_t sent = 0, part; ok && sent < size; sent += part) {
		part = omr_min(size - sent, OMR_MAX_FRAME);
		ok = omr_framer_send_frame(
			framer, sent + part < size ? OMR_FRAME_RECORD_PART : OMR_FRAME_RECORD,
			bytes + sent, part, err);
	}
	free(bytes);
	return ok;
}

bool omr_framer_send_bounded(struct omr_framer *framer, enum omr_frame_kind kind,
			     const ProtobufCMessage *message, size_t bound, struct omr_error *err)
{
	uint8_t *room = begin_frame(framer, bound, err);
	size_t size;

	if (!room)
		return false;
	size = protobuf_c_message_pack(message, room);
	if (size > bound)
		abort();
	finish_frame(framer, kind, room, size);
	return true;
}

bool omr_framer_send_message(struct omr_framer *framer, enum omr_frame_kind kind,
			     const ProtobufCMessage *message, struct omr_error *err)
{
	size_t size = protobuf_c_message_get_packed_size(message);

	return size > OMR_MAX_FRAME ? send_in_parts(framer, message, size, err)
				    : omr_framer_send_bounded(framer, kind, message, size, err);
}

static bool next_part(struct omr_framer *framer, size_t so_far, struct omr_frame *frame,
		      struct omr_error *err)
{
	if (!omr_framer_next(framer, frame, err))
		return false;
	if (frame->kind != OMR_FRAME_RECORD && frame->kind != OMR_FRAME_RECORD_PART)
		return omr_fail(err, OMR_ERR_INVALID,
				"the peer sent a frame of kind %u where a record was due",
				frame->kind);
	if (so_far + frame->size > framer->record_limit)
		return omr_fail(err, OMR_ERR_UNSUPPORTED,
				"the peer sent a record of over %zu bytes", framer->record_limit);
	return true;
}

void *omr_framer_receive_record(struct omr_framer *framer, const ProtobufCMessageDescriptor *type,
				struct omr_error *err)
{
	OMR_ARRAY(uint8_t) joined = {0};
	struct omr_frame frame;
	void *record = NULL;

	while (next_part(framer, joined.count, &frame, err)) {
		if (frame.kind == OMR_FRAME_RECORD && !joined.at) {
			record = omr_arena_unpack(&framer->arena, type, frame.bytes, frame.size,
						  err);
			omr_framer_consume(framer, &frame);
			break;
		}
		if (!omr_array_reserve(&joined, OMR_MAX_FRAME, err))
			break;
		memcpy(joined.at + joined.count, frame.bytes, frame.size);
		joined.count += frame.size;
		omr_framer_consume(framer, &frame);
		if (frame.kind == OMR_FRAME_RECORD) {
			record = omr_arena_unpack(&framer->arena, type, joined.at, joined.count,
						  err);
			break;
		}
	}
	free(joined.at);
	return record;
}
