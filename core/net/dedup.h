/*
 * Whether to offer a block by its hash, or just to send it. An offer that misses
 * costs a round trip, so it is made when a hit is likely, or when so much is under
 * way that the round trip hides behind it.
 */
#ifndef OMR_CORE_NET_DEDUP_H
#define OMR_CORE_NET_DEDUP_H

#include "core/util/hash.h"

/* All zero is a fresh start. */
struct omr_dedup {
	unsigned misses;	/* of guesses, in a row */
	uint32_t seen[1 << 17]; /* fingerprints of blocks that the server has seen lately */
};

enum omr_dedup_choice {
	OMR_DEDUP_SEND,
	OMR_DEDUP_OFFER,
	OMR_DEDUP_GUESS, /* an offer of a block that only an earlier run can have left */
};

/* `under_way` is how many bytes are unacknowledged or waiting. Remembers the block. */
enum omr_dedup_choice omr_dedup_choose(struct omr_dedup *dedup, struct omr_hash hash,
				       uint64_t pending);
/* For a block that came from the server. */
void omr_dedup_remember(struct omr_dedup *dedup, struct omr_hash hash);
void omr_dedup_learn(struct omr_dedup *dedup, bool guess_hit);

#endif
