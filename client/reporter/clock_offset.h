/*
 * How far a device's clock is ahead of the program's. Nothing arrives before it was sent, so
 * each message bounds that from one side. Times that are converted keep every such order.
 */
#ifndef OMR_CLIENT_REPORTER_CLOCK_OFFSET_H
#define OMR_CLIENT_REPORTER_CLOCK_OFFSET_H

#include <stdint.h>

/* Times must be below this. */
#define OMR_CLOCK_OFFSET_MAX_TIME (UINT64_C(1) << 60)

struct omr_clock_offset {
	int64_t least, most;
};

#define OMR_CLOCK_OFFSET_UNKNOWN \
	{-(int64_t)OMR_CLOCK_OFFSET_MAX_TIME, (int64_t)OMR_CLOCK_OFFSET_MAX_TIME}

void omr_clock_offset_add_outgoing(struct omr_clock_offset *offset, uint64_t client_sent,
				   uint64_t server_seen);
void omr_clock_offset_add_incoming(struct omr_clock_offset *offset, uint64_t server_sent,
				   uint64_t client_seen);

/* Needs one homeward message, which it takes to have spent up to half of the round trip. */
uint64_t omr_clock_offset_convert(const struct omr_clock_offset *offset, uint64_t round_trip,
				  uint64_t server_time);

#endif
