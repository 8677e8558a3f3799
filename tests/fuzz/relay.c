#include "tests/fuzz/relay.h"

#include <string.h>

#include "proto/device.pb-c.h"

const struct omr_shm *fuzz_fresh_pipe(size_t channels)
{
	static struct omr_shm shm;
	struct omr_error err;

	if (!shm.state)
		CHECK(omr_shm_open(&shm, OMR_SHM_RELAY, omr_shm_create(&err), -1, channels, &err));
	for (size_t i = 0; i < shm.count; i++)
		memset(shm.channels[i].state, 0, sizeof(struct omr_channel_state));
	return &shm;
}

static void put(struct omr_channel *channel, const void *bytes, size_t size)
{
	uint8_t *room;

	CHECK(omr_ring_writable(&channel->in, &room) >= size);
	memcpy(room, bytes, size);
	omr_ring_publish(&channel->in, size);
}

static void put_header(struct omr_channel *channel, unsigned kind, size_t size)
{
	uint8_t header[OMR_FRAME_HEADER];

	fuzz_put_header(header, kind, size);
	put(channel, header, sizeof(header));
}

void fuzz_send_frame(struct omr_channel *channel, const struct omr_frame *frame)
{
	put_header(channel, frame->kind, frame->size);
	put(channel, frame->bytes, frame->size);
}

void fuzz_send_input(struct omr_channel *channel, const struct omr_frame *frame, uint64_t id)
{
	const uint8_t *header = frame->bytes - OMR_FRAME_HEADER;
	/* A request has its id in the same field, and of two values the later one counts. */
	Omr__Reply numbered = OMR__REPLY__INIT;
	uint8_t prefix[16];
	size_t size;

	numbered.id = id;
	size = omr__reply__pack(&numbered, prefix);
	if (frame->kind == OMR_FRAME_RECORD && frame->size == omr_frame_at(header).size) {
		put_header(channel, frame->kind, size + frame->size);
		put(channel, prefix, size);
	} else {
		put(channel, header, OMR_FRAME_HEADER);
	}
	put(channel, frame->bytes, frame->size);
}

bool fuzz_receive_frame(struct omr_channel *channel, struct omr_frame *frame)
{
	const uint8_t *bytes;
	size_t readable = omr_ring_readable(&channel->out, &bytes);

	if (readable == 0)
		return false;
	*frame = omr_frame_at(bytes);
	CHECK(frame->kind != OMR_FRAME_BROKEN && frame->kind <= OMR_FRAME_SAME);
	CHECK(OMR_FRAME_HEADER + frame->size <= readable);
	omr_ring_consume(&channel->out, OMR_FRAME_HEADER + frame->size);
	return true;
}
