/* Chooses what to advise about some waits, from what they were really spent on. */
#ifndef OMR_CLIENT_COMMON_REMEDY_H
#define OMR_CLIENT_COMMON_REMEDY_H

#include <stdint.h>

#include "client/common/wait_reason.h"
#include "core/util/text.h"

/* Adds up waits. The times are in nanoseconds. */
struct omr_wait_totals {
	uint64_t count, time;
	uint64_t kernels, upload,
		outage;	    /* parts of `time`; round trips and downloads are the rest */
	uint64_t avoidable; /* how many of them the wait mode `estimate` would skip */
};

/* All that is known of the waits for one reason. The last fields may be left zero. */
struct omr_wait_facts {
	enum omr_wait_reason reason;
	struct omr_wait_totals totals;
	bool is_on_node;

	const char *silent_call; /* by which a kernel may print, though it never did */
	const char *names;	 /* of the variables that came back, separated by commas */
	uint64_t bytes;		 /* of those variables, in all */
	bool none_changed, all_implicit, is_resident;
};

static inline uint64_t omr_wait_time_on_link(const struct omr_wait_totals *totals)
{
	return totals->time - totals->kernels - totals->upload - totals->outage;
}

void omr_wait_totals_add(struct omr_wait_totals *sum, const struct omr_wait_totals *more);
/* Returns one or two sentences. Safe in a signal handler. */
struct omr_text omr_remedy_choose(const struct omr_wait_facts *facts);

#endif
