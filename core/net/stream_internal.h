/* What a lane's two directions, lane_in.c and lane_out.c, offer each other and lane.c. */
#ifndef OMR_CORE_NET_STREAM_INTERNAL_H
#define OMR_CORE_NET_STREAM_INTERNAL_H

#include "core/net/stream.h"

enum omr_turn {
	OMR_SENT_NOTHING,  /* or only an acknowledgement */
	OMR_SENT_PROGRESS, /* and no bytes */
	OMR_SENT_LITTLE,
	OMR_SENT_PLENTY,
};

void omr_lane_in_deliver(struct omr_lane *lane);
bool omr_lane_in_has_work(const struct omr_lane *lane);
void omr_lane_in_free(struct omr_lane *lane);

/* Only ever raises `*turn`. */
bool omr_lane_out_send(struct omr_lane *lane, enum omr_turn *turn, struct omr_error *err);
bool omr_lane_out_take_acknowledgement(struct omr_lane *lane, uint64_t bytes,
				       struct omr_error *err);
bool omr_lane_out_has_work(const struct omr_lane *lane);
void omr_lane_out_free(struct omr_lane *lane);

#endif
