#include "tests/fuzz/frames.h"

#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
				 size_t second_size, uint8_t *out, size_t room, unsigned seed);

bool fuzz_take_frame(struct fuzz_input *input, struct omr_frame *frame)
{
	if (input->size < OMR_FRAME_HEADER)
		return false;
	*frame = omr_frame_at(input->bytes);
	frame->size = omr_min(frame->size, input->size - OMR_FRAME_HEADER);
	input->bytes += OMR_FRAME_HEADER + frame->size;
	input->size -= OMR_FRAME_HEADER + frame->size;
	return true;
}

void fuzz_put_header(uint8_t *at, unsigned kind, size_t size)
{
	uint32_t header = kind << OMR_FRAME_KIND_SHIFT | (uint32_t)size;

	memcpy(at, &header, sizeof(header));
}

/* One frame, with its header. Empty if there is none. */
static struct fuzz_input pick(const uint8_t *data, size_t size, unsigned *seed)
{
	struct fuzz_input input = {data, size}, picked = {data, 0};
	struct omr_frame frame;

	for (size_t seen = 1; fuzz_take_frame(&input, &frame); seen++)
		if (fuzz_below(seed, seen) == 0)
			picked = (struct fuzz_input){frame.bytes - OMR_FRAME_HEADER,
						     OMR_FRAME_HEADER + frame.size};
	return picked;
}

/* Puts `piece`, which lies elsewhere, in the place of `old`, if there is room. */
static size_t splice(uint8_t *data, size_t size, size_t room, struct fuzz_input old,
		     struct fuzz_input piece)
{
	size_t at = (size_t)(old.bytes - data);

	if (size - old.size + piece.size > room)
		return size;
	memmove(data + at + piece.size, old.bytes + old.size, size - at - old.size);
	memcpy(data + at, piece.bytes, piece.size);
	return size - old.size + piece.size;
}

static size_t mutate_frame(uint8_t *frame, size_t size, unsigned *seed)
{
	size_t payload = size - OMR_FRAME_HEADER, room = omr_min(payload + 256, OMR_MAX_FRAME);
	unsigned kind = omr_frame_at(frame).kind;

	if (fuzz_below(seed, 16) == 0)
		kind ^= (unsigned)fuzz_below(seed, 16);
	else if (fuzz_type_of(kind) && fuzz_below(seed, 16))
		payload = fuzz_mutate_message(fuzz_type_of(kind), frame + OMR_FRAME_HEADER, payload,
					      room, seed);
	else
		payload = LLVMFuzzerMutate(frame + OMR_FRAME_HEADER, payload, room);
	fuzz_put_header(frame, kind, payload);
	return OMR_FRAME_HEADER + payload;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	static uint8_t copy[OMR_FRAME_HEADER + OMR_MAX_FRAME];
	struct fuzz_input old = pick(data, size, &seed), piece = {copy, old.size};

	if (old.size == 0 || fuzz_below(&seed, 32) == 0)
		return LLVMFuzzerMutate(data, size, room);
	memcpy(copy, old.bytes, old.size);
	switch (fuzz_below(&seed, 12)) {
	case 0: /* remove it */
		piece.size = 0;
		break;
	case 1: /* repeat it, ahead of another */
		old = (struct fuzz_input){pick(data, size, &seed).bytes, 0};
		break;
	default:
		piece.size = mutate_frame(copy, piece.size, &seed);
	}
	return splice(data, size, room, old, piece);
}

/* Inserts one frame of the second input, or all from there on, among those of the first. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
				 size_t second_size, uint8_t *out, size_t room, unsigned seed)
{
	struct fuzz_input piece = pick(second, second_size, &seed), before;
	size_t size = omr_min(first_size, room);

	if (fuzz_below(&seed, 4) == 0)
		piece.size = (size_t)(second + second_size - piece.bytes);
	memcpy(out, first, size);
	before = pick(out, size, &seed);
	return splice(out, size, room, (struct fuzz_input){before.bytes + before.size, 0}, piece);
}
