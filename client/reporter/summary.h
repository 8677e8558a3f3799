/* A run's events, added up. */
#ifndef OMR_CLIENT_REPORTER_SUMMARY_H
#define OMR_CLIENT_REPORTER_SUMMARY_H

#include "client/reporter/timeline.h"
#include "core/util/array.h"
#include "proto/constants.h"

/* The waits of one source line for one reason. */
struct omr_line {
	struct omr_phrase place;
	enum omr_wait_reason reason;
	uint64_t count, time;
};

/* Set `trace` and zero the rest. */
struct omr_ledger {
	struct omr_trace *trace;
	struct omr_phrase program;
	uint64_t began, ended;
	struct omr_totals totals;
	uint64_t waits;
	struct omr_timeline devices[OMR_MAX_DEVICES];
	uint32_t device_count;

	OMR_ARRAY(struct omr_line *) lines;
	void *index;		      /* of the lines, for tsearch() */
	struct omr_phrase last_place; /* of a request */
};

bool omr_ledger_take(struct omr_ledger *ledger, const struct omr_event *event,
		     struct omr_error *err);
/* Puts the lines that waited longest first. */
void omr_ledger_rank(struct omr_ledger *ledger);
/* Of all devices together. */
struct omr_work omr_ledger_work(const struct omr_ledger *ledger);
void omr_ledger_free(struct omr_ledger *ledger);

/* Such a wait has no line of its own, so it is put down to the construct before it. */
static inline bool omr_wait_follows_its_place(enum omr_wait_reason reason)
{
	return reason == OMR_FOR_CLOCK || reason == OMR_FOR_EXIT;
}

#endif
