/*
 * Estimates how much time a device needs for the requests that it has not finished. The library
 * keeps that to about a second, so that a program which decides to stop can stop.
 *
 * A device reports only its total kernel time, so each kernel's is inferred from the requests that
 * finished between two reports. The caller provides any locking.
 */
#ifndef OMR_CLIENT_RUNTIME_DEFERRAL_BACKLOG_H
#define OMR_CLIENT_RUNTIME_DEFERRAL_BACKLOG_H

#include "core/util/array.h"
#include "core/util/ranges.h"

/* What one request has the device do. */
struct omr_backlog_work {
	uint64_t request;
	uint64_t bytes; /* that it writes to device memory */
	bool launches, unloads;
	uint32_t image, symbol;
	uint64_t trip_count;
};

/* One device's unfinished requests. A zeroed backlog is empty. */
struct omr_backlog {
	OMR_ARRAY(struct omr_backlog_entry) entries; /* the unfinished ones begin at `first` */
	size_t first;
	struct omr_ranges workloads;
	double nanoseconds;   /* the estimate, for all unfinished entries */
	uint64_t kernel_time; /* as last reported */
};

/* Adds a request's work. Requests must come in order, with no gaps. */
bool omr_backlog_add(struct omr_backlog *backlog, const struct omr_backlog_work *work,
		     struct omr_error *err);
/* Records a device's report: the last request that has finished, and the total kernel time. */
void omr_backlog_update(struct omr_backlog *backlog, uint64_t finished, uint64_t kernel_time);
/* Returns true if too much is queued for this request to return to the program yet. */
bool omr_backlog_must_wait(const struct omr_backlog *backlog, uint64_t request,
			   uint64_t round_trip);

#endif
