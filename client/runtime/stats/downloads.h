/* Tells the reporter which variables a construct brought back, and whether they had changed. */
#ifndef OMR_CLIENT_RUNTIME_STATS_DOWNLOADS_H
#define OMR_CLIENT_RUNTIME_STATS_DOWNLOADS_H

#include "client/runtime/stats/reporter_client.h"
#include "core/mapping/plan.h"

/* One construct's downloads. A zeroed one has none. The caller frees the array. */
struct omr_downloads {
	OMR_ARRAY(struct omr_downloaded_variable) variables;
};

/* Groups the plan's downloads by the item that they serve. The items must outlast `downloads`. */
bool omr_downloads_list(struct omr_downloads *downloads, const struct omr_plan *plan,
			const struct omr_construct *construct, struct omr_error *err);
/* Hashes what the host holds. `spans` has the plan's downloads, which must not have begun. */
void omr_downloads_begin(struct omr_downloads *downloads, const omr_span_list *spans);
/* Sends an event for each variable, once the downloads have ended. */
void omr_downloads_report(const struct omr_downloads *downloads, const omr_span_list *spans,
			  struct omr_reporter_client *reporter, const char *location);
/* Sends an event for the bytes of omp_target_memcpy, which have no name and count as changed. */
void omr_downloads_report_copy(uint64_t bytes, struct omr_reporter_client *reporter,
			       const char *location);

#endif
