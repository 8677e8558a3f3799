/*
 * Decides whether a client offers a block by its hash, or sends its bytes. An offer that misses the
 * server's cache costs a round trip. So an offer is made when a hit is likely, or when so many
 * bytes are pending that the round trip delays nothing.
 */
#ifndef OMR_CORE_NET_DEDUP_H
#define OMR_CORE_NET_DEDUP_H

#include "core/util/hash.h"

/* What a client knows of one server's cache. Starts zeroed. */
struct omr_dedup {
	unsigned misses;	/* guesses that have missed in a row */
	uint32_t seen[1 << 17]; /* fingerprints of blocks that the server has seen lately */
};

enum omr_dedup_choice {
	OMR_DEDUP_SEND,
	OMR_DEDUP_OFFER,
	OMR_DEDUP_GUESS, /* offer a block that only an earlier run can have left in the cache */
};

/* Chooses how to send a block, and remembers it. `pending` is unacknowledged plus unsent bytes. */
enum omr_dedup_choice omr_dedup_choose(struct omr_dedup *dedup, struct omr_hash hash,
				       uint64_t pending);
/* Records that the server has a block, such as one that it has sent. */
void omr_dedup_remember(struct omr_dedup *dedup, struct omr_hash hash);
/* Records whether a block offered on a guess was cached. Repeated misses make guesses rarer. */
void omr_dedup_learn(struct omr_dedup *dedup, bool guess_hit);

#endif
