/*
 * Estimates how far a server's clock is ahead of the program's. No message arrives before it was
 * sent, so each one bounds the offset from one side. Converted times keep that order.
 */
#ifndef OMR_CLIENT_REPORTER_CLOCK_OFFSET_H
#define OMR_CLIENT_REPORTER_CLOCK_OFFSET_H

#include <stdint.h>

/* Every time that is passed to this module must be below this limit. */
#define OMR_CLOCK_OFFSET_MAX_TIME (UINT64_C(1) << 60)

struct omr_clock_offset {
	int64_t least, most;
};

#define OMR_CLOCK_OFFSET_UNKNOWN \
	{-(int64_t)OMR_CLOCK_OFFSET_MAX_TIME, (int64_t)OMR_CLOCK_OFFSET_MAX_TIME}

/* Lowers the clock offset's upper bound, using the times of a message from client to server. */
void omr_clock_offset_add_outgoing(struct omr_clock_offset *offset, uint64_t client_sent,
				   uint64_t server_seen);
/* Raises the clock offset's lower bound, using the times of a message from server to client. */
void omr_clock_offset_add_incoming(struct omr_clock_offset *offset, uint64_t server_sent,
				   uint64_t client_seen);

/*
 * Converts a server time to the program's clock. Needs at least one incoming message, and assumes
 * that the fastest one took up to half of the round trip.
 */
uint64_t omr_clock_offset_convert(const struct omr_clock_offset *offset, uint64_t round_trip,
				  uint64_t server_time);

#endif
