/*
 * One device's work on the program's clock. It pairs the requests that the library
 * sent with the timings that the worker gave, adds them up, and draws them.
 */
#ifndef OMR_CLIENT_REPORTER_TIMELINE_H
#define OMR_CLIENT_REPORTER_TIMELINE_H

#include <sys/queue.h>

#include "client/reporter/clock_offset.h"
#include "client/reporter/trace.h"

struct omr_timeline_stats {
	uint64_t time[OMR_TRACK_COUNT];
	uint64_t launches;
	uint64_t mapped_to, mapped_from, images; /* bytes */
};

struct omr_timeline {
	uint32_t device;
	struct omr_short_string name;
	struct omr_timeline_stats stats;

	struct omr_trace *trace;
	struct omr_clock_offset offset;
	uint64_t round_trip;
	uint64_t drawn_until[OMR_TRACK_COUNT];
	STAILQ_HEAD(, omr_pending_request)
	pending_requests; /* requests that have more to come, in order */
};

/* From the device's own event. The timeline must not move afterwards. */
void omr_timeline_init(struct omr_timeline *timeline, const struct omr_report_event *event,
		       struct omr_trace *trace);
void omr_timeline_free(struct omr_timeline *timeline);

/* For a request, a timing or a finished download. */
bool omr_timeline_add(struct omr_timeline *timeline, const struct omr_report_event *event,
		      struct omr_error *err);

#endif
