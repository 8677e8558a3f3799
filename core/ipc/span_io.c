#include "core/ipc/span_io.h"

#include <stdlib.h>
#include <string.h>

struct omr_hashed_block {
	uint64_t address, size;
	struct omr_hash hash;
};

struct sender {
	struct omr_framer *framer;
	const struct omr_span_memory *memory;
	const uint8_t *hashes; /* of what the receiver holds, for the blocks still to come */
	size_t hashes_size;
	/* The pending frame: gathered data, or a count of zeros or of unchanged bytes. */
	enum omr_frame_kind kind;
	uint64_t size;
	struct omr_error *err;
};

/* Never written. As a const array, it would take up space in the executable. */
static uint8_t zeros[OMR_MAX_BLOCK];

static bool read_own(void *context, void *to, uint64_t from, size_t size, uint64_t following,
		     struct omr_error *err)
{
	(void)context, (void)following, (void)err;
	memcpy(to, (const void *)from, size);
	return true;
}

static bool write_own(void *context, uint64_t to, const void *from, size_t size,
		      struct omr_error *err)
{
	(void)context, (void)err;
	memcpy((void *)to, from, size);
	return true;
}

const struct omr_span_memory omr_span_io_own_memory = {.read = read_own, .write = write_own};

static void advance(struct omr_cursor *cursor, const struct omr_span_memory *memory, uint64_t size)
{
	omr_cursor_advance(cursor, size);
	if (memory->moved)
		*memory->moved += size;
}

/* Orders blocks by the bytes of their address and size, which is enough for bsearch(). */
static int compare_blocks(const void *a, const void *b)
{
	return memcmp(a, b, offsetof(struct omr_hashed_block, hash));
}

bool omr_span_io_hash_blocks(const omr_span_list *spans, size_t most,
			     struct omr_block_hashes *hashes, struct omr_error *err)
{
	struct omr_cursor cursor = omr_cursor_start(spans);
	uint64_t address, run;

	while (hashes->in_order.count < most && (run = omr_cursor_run(&cursor, &address))) {
		struct omr_hashed_block block = {address, .size = omr_min(run, OMR_MAX_BLOCK)};

		omr_cursor_advance(&cursor, block.size);
		if (block.size < OMR_MIN_BLOCK)
			continue;
		block.hash = omr_hash_of((const void *)address, block.size);
		if (!omr_array_push(&hashes->in_order, block.hash, err) ||
		    !omr_array_push(&hashes->by_address, block, err))
			return false;
	}
	omr_array_sort(&hashes->by_address, compare_blocks);
	return true;
}

static bool flush(struct sender *sender)
{
	uint64_t size = sender->size;

	sender->size = 0;
	if (size == 0)
		return true;
	if (sender->kind == OMR_FRAME_DATA)
		return omr_framer_send_frame(sender->framer, sender->kind, sender->framer->gathered,
					     size, sender->err);
	return omr_framer_send_frame(sender->framer, sender->kind, &size, sizeof(size),
				     sender->err);
}

static bool switch_to(struct sender *sender, enum omr_frame_kind kind)
{
	if (sender->kind != kind && !flush(sender))
		return false;
	sender->kind = kind;
	return true;
}

/*
 * Returns a block's hash. A thread that races with the construct can make it differ from the bytes
 * that are sent. The device then gets the block as it was at one of the two times.
 */
static struct omr_hash hash_of(const struct sender *sender, const uint8_t *block, size_t size)
{
	const struct omr_block_hashes *hashed = sender->memory->hashed;
	struct omr_hashed_block key = {(uintptr_t)block, .size = size}, *known = NULL;

	if (hashed)
		known = omr_array_search(&hashed->by_address, &key, compare_blocks);
	return known ? known->hash : omr_hash_of(block, size);
}

static bool send_block(struct sender *sender, const uint8_t *block, size_t size)
{
	struct omr_hash hash = {0};
	bool compared = sender->hashes_size >= sizeof(hash), same = false;

	if (compared) {
		hash = hash_of(sender, block, size);
		same = memcmp(&hash, sender->hashes, sizeof(hash)) == 0;
		sender->hashes += sizeof(hash);
		sender->hashes_size -= sizeof(hash);
	}
	if (same || memcmp(block, zeros, size) == 0) {
		if (!switch_to(sender, same ? OMR_FRAME_SAME : OMR_FRAME_ZEROS))
			return false;
		sender->size += size;
		return true;
	}
	if (!flush(sender))
		return false;
	if (!sender->framer->channel->state->hash_blocks)
		return omr_framer_send_frame(sender->framer, OMR_FRAME_DATA, block, size,
					     sender->err);
	return omr_framer_send_block(sender->framer, compared ? hash : hash_of(sender, block, size),
				     block, size, sender->err);
}

/* Copies as much of a short run as fits into the frame being gathered. */
static bool gather(struct sender *sender, uint64_t address, uint64_t run, size_t *taken)
{
	const struct omr_span_memory *memory = sender->memory;

	if (!switch_to(sender, OMR_FRAME_DATA))
		return false;
	*taken = omr_min(run, OMR_MAX_BLOCK - sender->size);
	if (!memory->read(memory->context, sender->framer->gathered + sender->size, address, *taken,
			  run - *taken, sender->err))
		return false;
	sender->size += *taken;
	return sender->size < OMR_MAX_BLOCK || flush(sender);
}

static bool read_and_send_block(struct sender *sender, uint64_t address, uint64_t run,
				size_t *taken)
{
	const struct omr_span_memory *memory = sender->memory;
	uint8_t *buffer = sender->framer->gathered;
	const uint8_t *bytes;

	*taken = omr_min(run, OMR_MAX_BLOCK);
	if (memory->read == read_own)
		return send_block(sender, (const uint8_t *)address, *taken);
	if (memory->view && (bytes = memory->view(address, *taken, run - *taken)))
		return send_block(sender, bytes, *taken);
	return (sender->kind != OMR_FRAME_DATA || flush(sender)) &&
	       memory->read(memory->context, buffer, address, *taken, run - *taken, sender->err) &&
	       send_block(sender, buffer, *taken);
}

bool omr_span_io_send(struct omr_framer *framer, const omr_span_list *spans,
		      const struct omr_span_memory *memory, const uint8_t *hashes,
		      size_t hashes_size, struct omr_error *err)
{
	struct sender sender = {framer, memory, hashes, hashes_size, OMR_FRAME_DATA, 0, err};
	struct omr_cursor cursor = omr_cursor_start(spans);
	uint64_t address, run;

	while ((run = omr_cursor_run(&cursor, &address))) {
		size_t taken;

		if (!(run < OMR_MIN_BLOCK ? gather : read_and_send_block)(&sender, address, run,
									  &taken))
			return false;
		advance(&cursor, memory, taken);
	}
	return flush(&sender);
}

bool omr_span_io_frame_size(const struct omr_frame *frame, uint64_t *size)
{
	size_t skipped = frame->kind == OMR_FRAME_BLOCK ? sizeof(struct omr_hash) : 0;

	*size = frame->size - skipped;
	if (frame->kind != OMR_FRAME_ZEROS && frame->kind != OMR_FRAME_SAME)
		return frame->kind == OMR_FRAME_DATA || (skipped && frame->size >= skipped);
	if (frame->size != sizeof(*size))
		return false;
	memcpy(size, frame->bytes, sizeof(*size));
	return true;
}

/* Returns the data in a data or block frame, which are its last `size` bytes. */
static const uint8_t *data_of(const struct omr_frame *frame, uint64_t size)
{
	return frame->bytes + (frame->size - size);
}

bool omr_span_io_forward(struct omr_framer *framer, const struct omr_frame *frame, uint64_t size,
			 struct omr_error *err)
{
	struct omr_span span = {.size = size};
	omr_span_list spans = {&span, .count = 1};

	if (frame->kind == OMR_FRAME_ZEROS || frame->kind == OMR_FRAME_SAME)
		return omr_framer_send_frame(framer, frame->kind, frame->bytes, frame->size, err);
	span.address = (uintptr_t)data_of(frame, size);
	return omr_span_io_send(framer, &spans, &omr_span_io_own_memory, NULL, 0, err);
}

static bool scatter(struct omr_cursor *cursor, const struct omr_frame *frame, uint64_t total,
		    const struct omr_span_memory *memory, struct omr_error *err)
{
	for (uint64_t done = 0, size, address; done < total; done += size) {
		size = omr_min(omr_min(omr_cursor_run(cursor, &address), total - done),
			       sizeof(zeros));
		if (size == 0)
			return omr_fail(err, OMR_ERR_INVALID,
					"the peer sent more bytes than were due");
		if (frame->kind != OMR_FRAME_SAME &&
		    !memory->write(memory->context, address,
				   frame->kind == OMR_FRAME_ZEROS ? zeros
								  : data_of(frame, total) + done,
				   size, err))
			return false;
		advance(cursor, memory, size);
	}
	return true;
}

bool omr_span_io_receive(struct omr_framer *framer, const omr_span_list *spans,
			 const struct omr_span_memory *memory, bool sent_hashes,
			 struct omr_error *err)
{
	struct omr_cursor cursor = omr_cursor_start(spans);
	struct omr_frame frame;
	uint64_t address, size;

	while (omr_cursor_run(&cursor, &address)) {
		if (!omr_framer_next(framer, &frame, err))
			return false;
		if (!omr_span_io_frame_size(&frame, &size) ||
		    (frame.kind == OMR_FRAME_SAME && !sent_hashes))
			return omr_fail(err, OMR_ERR_INVALID,
					"the peer sent fewer bytes than were due");
		if (!scatter(&cursor, &frame, size, memory, err))
			return false;
		omr_framer_consume(framer, &frame);
	}
	return true;
}
