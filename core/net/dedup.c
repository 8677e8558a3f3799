#include "core/net/dedup.h"

#include "core/util/array.h"

enum {
	HOPEFUL_AMOUNT = 256 << 10, /* a round trip's worth, at 20 ms and 100 Mbit/s */
	HOPELESS_AMOUNT = 4 << 20,
	HOPELESS_MISSES = 64,
};

static uint32_t *slot_of(struct omr_dedup *offerer, struct omr_hash hash)
{
	return &offerer->crossed[hash.low % OMR_LENGTH(offerer->crossed)];
}

void omr_dedup_remember(struct omr_dedup *offerer, struct omr_hash hash)
{
	*slot_of(offerer, hash) = (uint32_t)hash.high;
}

enum omr_dedup_choice omr_dedup_choose(struct omr_dedup *offerer, struct omr_hash hash,
				       uint64_t under_way)
{
	if (*slot_of(offerer, hash) == (uint32_t)hash.high)
		return OMR_DEDUP_OFFER;
	omr_dedup_remember(offerer, hash);
	return under_way >= (offerer->misses < HOPELESS_MISSES ? HOPEFUL_AMOUNT : HOPELESS_AMOUNT)
		       ? OMR_DEDUP_GUESS
		       : OMR_DEDUP_SEND;
}

void omr_dedup_learn(struct omr_dedup *offerer, bool guess_hit)
{
	offerer->misses = guess_hit ? 0 : (unsigned)omr_min(offerer->misses + 1, HOPELESS_MISSES);
}
