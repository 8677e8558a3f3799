/* Adds up a run's events: the waits by location and reason, and the work of each device. */
#ifndef OMR_CLIENT_REPORTER_SUMMARY_H
#define OMR_CLIENT_REPORTER_SUMMARY_H

#include "client/reporter/timeline.h"
#include "core/util/array.h"
#include "proto/constants.h"

enum {
	OMR_MAX_SITE_VARIABLES = 64 /* the last of so many stands for all further ones too */
};

struct omr_site_variable {
	struct omr_short_string name;
	struct omr_variable_info info;
	uint64_t count; /* how often it came back */ /* over all of the site's waits */
};

/* The total of the waits at one location for one reason. */
struct omr_wait_site {
	struct omr_short_string location;
	enum omr_wait_reason reason;
	struct omr_wait_totals totals;
	OMR_ARRAY(struct omr_site_variable) variables;
	struct omr_short_string silent_call; /* empty once the kernel has printed */
};

/* The totals of one run, kept until the reporter exits. Set `trace`, and zero the rest. */
struct omr_summary {
	struct omr_trace *trace;
	struct omr_short_string program;
	struct omr_start_info start;
	struct omr_kernel_table kernels;
	uint64_t began, ended;
	struct omr_run_stats totals;
	uint64_t waits;
	struct omr_timeline devices[OMR_MAX_DEVICES];
	uint32_t device_count;

	OMR_ARRAY(struct omr_wait_site *) sites;
	void *index;			       /* a tsearch() tree of `sites` */
	struct omr_short_string last_location; /* of the latest request */
};

bool omr_summary_add(struct omr_summary *summary, const struct omr_report_event *event,
		     struct omr_error *err);
/* Sorts the wait sites and the kernels, longest total time first. */
void omr_summary_sort(struct omr_summary *summary);
struct omr_text omr_summary_remedy(const struct omr_summary *summary,
				   const struct omr_wait_site *site);
/* Returns the sum of all devices' stats. */
struct omr_timeline_stats omr_summary_total_stats(const struct omr_summary *summary);

/* Returns true if waits for `reason` have no location, so are listed under the last construct. */
static inline bool omr_wait_lacks_location(enum omr_wait_reason reason)
{
	return reason == OMR_REASON_CLOCK || reason == OMR_REASON_EXIT;
}

#endif
