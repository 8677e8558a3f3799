/* What the admin allows a worker: read by the broker, and enforced on each worker. */
#ifndef OMR_SERVER_POLICY_H
#define OMR_SERVER_POLICY_H

#include <stdint.h>

#include "core/command.h"

struct omr_policy {
	uint64_t memory_limit; /* of one session on one device; 0 for all that it has */
};

/* Rows for the table of `serve`'s options. */
#define OMR_POLICY_OPTIONS \
	{"memory-limit", "SIZE", "how much of a device's memory one session may have"}

bool omr_policy_read(const struct omr_arguments *arguments, struct omr_policy *policy,
		     struct omr_error *err);

#endif
