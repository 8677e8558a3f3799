/*
 * How far a device's clock is ahead of the program's. Nothing arrives before it was sent, so
 * each message bounds that from one side. Times that are converted keep every such order.
 */
#ifndef OMR_CLIENT_REPORTER_CLOCK_OFFSET_H
#define OMR_CLIENT_REPORTER_CLOCK_OFFSET_H

#include <stdint.h>

/* Times must be below this. */
#define OMR_SKEW_HORIZON (UINT64_C(1) << 60)

struct omr_skew {
	int64_t least, most;
};

#define OMR_SKEW_UNKNOWN {-(int64_t)OMR_SKEW_HORIZON, (int64_t)OMR_SKEW_HORIZON}

void omr_skew_note_outward(struct omr_skew *skew, uint64_t sent_here, uint64_t seen_there);
void omr_skew_note_homeward(struct omr_skew *skew, uint64_t sent_there, uint64_t seen_here);

/* Needs one homeward message, which it takes to have spent up to half of the round trip. */
uint64_t omr_skew_convert(const struct omr_skew *skew, uint64_t round_trip, uint64_t there);

#endif
