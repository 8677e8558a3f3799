#include "core/net/dedup.h"

#include "core/util/array.h"

enum {
	GUESS_THRESHOLD = 256 << 10, /* a round trip's worth, at 20 ms and 100 Mbit/s */
	GUESS_THRESHOLD_AFTER_MISSES = 4 << 20,
	MAX_MISSES = 64,
};

static uint32_t *slot_of(struct omr_dedup *dedup, struct omr_hash hash)
{
	return &dedup->seen[hash.low % OMR_LENGTH(dedup->seen)];
}

void omr_dedup_remember(struct omr_dedup *dedup, struct omr_hash hash)
{
	*slot_of(dedup, hash) = (uint32_t)hash.high;
}

enum omr_dedup_choice omr_dedup_choose(struct omr_dedup *dedup, struct omr_hash hash,
				       uint64_t pending)
{
	if (*slot_of(dedup, hash) == (uint32_t)hash.high)
		return OMR_DEDUP_OFFER;
	omr_dedup_remember(dedup, hash);
	return pending >= (dedup->misses < MAX_MISSES ? GUESS_THRESHOLD
						      : GUESS_THRESHOLD_AFTER_MISSES)
		       ? OMR_DEDUP_GUESS
		       : OMR_DEDUP_SEND;
}

void omr_dedup_learn(struct omr_dedup *dedup, bool guess_hit)
{
	dedup->misses = guess_hit ? 0 : (unsigned)omr_min(dedup->misses + 1, MAX_MISSES);
}
