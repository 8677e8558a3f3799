/* The devices that the server offers. Workers find them, since the broker loads no driver. */
#ifndef OMR_SERVER_BROKER_INVENTORY_H
#define OMR_SERVER_BROKER_INVENTORY_H

#include "core/stream/protocol.h"
#include "core/stream/roster.h"
#include "server/policy.h"

#define OMR_ANY_GPUS "gpus"

struct omr_inventory {
	const struct omr_policy *policy;
	Omr__Device *devices[OMR_MAX_DEVICES];
	size_t count;
	struct omr_arena rosters[OMR_MAX_DEVICES]; /* hold the devices */
	size_t roster_count;
};

/* `backends` is NAME[:COUNT][,...]. Fails if a named back end has no device, or if none has. */
bool omr_inventory_take(struct omr_inventory *inventory, const char *backends,
			const struct omr_policy *policy, struct omr_error *err);
void omr_inventory_free(struct omr_inventory *inventory);

#endif
