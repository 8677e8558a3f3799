/*
 * One device's work on the program's clock. A timeline pairs the library's requests with the
 * worker's timings, adds them up, and draws them in the trace.
 */
#ifndef OMR_CLIENT_REPORTER_TIMELINE_H
#define OMR_CLIENT_REPORTER_TIMELINE_H

#include <sys/queue.h>

#include "client/reporter/clock_offset.h"
#include "client/reporter/kernel_table.h"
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
	struct omr_kernel_table *kernels;
	struct omr_clock_offset offset;
	uint64_t round_trip;
	uint64_t drawn_until[OMR_TRACK_COUNT];
	STAILQ_HEAD(, omr_pending_request) requests; /* unfinished, in order */
};

/* Initialises a timeline from a DEVICE event. The timeline must not be moved afterwards. */
void omr_timeline_init(struct omr_timeline *timeline, const struct omr_report_event *event,
		       struct omr_trace *trace, struct omr_kernel_table *kernels);

/* Each of these adds one kind of event: REQUEST, TIMING or RECEIVED. */
bool omr_timeline_add_request(struct omr_timeline *timeline, const struct omr_report_event *event,
			      struct omr_error *err);
bool omr_timeline_add_timing(struct omr_timeline *timeline, const struct omr_report_event *event,
			     struct omr_error *err);
void omr_timeline_add_received(struct omr_timeline *timeline, const struct omr_report_event *event);

#endif
