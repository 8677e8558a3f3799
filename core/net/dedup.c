#include "core/net/dedup.h"

#include "core/util/array.h"

enum {
	HOPEFUL_AMOUNT = 256 << 10, /* a round trip's worth, at 20 ms and 100 Mbit/s */
	HOPELESS_AMOUNT = 4 << 20,
	HOPELESS_MISSES = 64,
};

static uint32_t *slot_of(struct omr_offerer *offerer, struct omr_hash hash)
{
	return &offerer->crossed[hash.low % OMR_LENGTH(offerer->crossed)];
}

void omr_offerer_remember(struct omr_offerer *offerer, struct omr_hash hash)
{
	*slot_of(offerer, hash) = (uint32_t)hash.high;
}

enum omr_offer_kind omr_offerer_choose(struct omr_offerer *offerer, struct omr_hash hash,
				       uint64_t under_way)
{
	if (*slot_of(offerer, hash) == (uint32_t)hash.high)
		return OMR_OFFER;
	omr_offerer_remember(offerer, hash);
	return under_way >= (offerer->misses < HOPELESS_MISSES ? HOPEFUL_AMOUNT : HOPELESS_AMOUNT)
		       ? OMR_GUESS
		       : OMR_SEND;
}

void omr_offerer_learn(struct omr_offerer *offerer, bool guess_hit)
{
	offerer->misses = guess_hit ? 0 : (unsigned)omr_min(offerer->misses + 1, HOPELESS_MISSES);
}
