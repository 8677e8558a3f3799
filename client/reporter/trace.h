/* Writes a trace in Chrome's JSON format as events arrive. Without a file, calls do nothing. */
#ifndef OMR_CLIENT_REPORTER_TRACE_H
#define OMR_CLIENT_REPORTER_TRACE_H

#include "client/common/report_event.h"
#include "client/reporter/output.h"

/* The rows that each device has in the trace. */
enum omr_track {
	OMR_TRACK_UP,
	OMR_TRACK_DOWN,
	OMR_TRACK_KERNELS,
	OMR_TRACK_COUNT
};

struct omr_slice {
	uint64_t begin, end; /* on the program's clock */
	uint64_t amount;     /* bytes, or launches */
	const struct omr_short_string *name, *location;
};

struct omr_trace {
	struct omr_report_file output;
	uint32_t process;
	uint64_t origin;
	bool has_events;
};

/* Draws an event of the host, and ignores the events that a timeline draws. */
void omr_trace_add(struct omr_trace *trace, const struct omr_report_event *event);
void omr_trace_draw(struct omr_trace *trace, uint32_t device, enum omr_track track,
		    const struct omr_slice *slice);
void omr_trace_finish(struct omr_trace *trace);

#endif
