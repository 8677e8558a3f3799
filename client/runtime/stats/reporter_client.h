/*
 * Sends events to the reporter, if the user has asked for a report or a trace. Otherwise there is
 * no reporter, and these functions do nothing.
 *
 * Only a thread that is inside the library sends, so all of it is safe in a signal handler.
 */
#ifndef OMR_CLIENT_RUNTIME_STATS_REPORTER_CLIENT_H
#define OMR_CLIENT_RUNTIME_STATS_REPORTER_CLIENT_H

#include "client/common/report_event.h"
#include "client/runtime/stats/wait_stats.h"
#include "core/ipc/framer.h"

struct omr_reporter_options {
	const char *directory;		    /* holds the reporter's program */
	const char *json_file, *trace_file; /* or NULL */
	bool prints, forked;
	/* The counters that the totals are read from. They must outlive the reporter. */
	const struct omr_wait_stats *waits;
	const struct omr_shm *link;
};

struct omr_reporter_client {
	atomic_bool open;
	struct omr_shm shm;
	struct omr_framer framer;
	const struct omr_wait_stats *waits;
	const struct omr_shm *link;
};

/* Starts the reporter, if the options ask for any output. */
bool omr_reporter_open(struct omr_reporter_client *reporter,
		       const struct omr_reporter_options *options, struct omr_error *err);
/* Ends the reporter. Returns once the report has been printed and the files are complete. */
void omr_reporter_close(struct omr_reporter_client *reporter);
/* Disconnects a forked child from its parent's reporter, which keeps running. */
void omr_reporter_detach(struct omr_reporter_client *reporter);

void omr_reporter_send_device(struct omr_reporter_client *reporter, uint32_t device,
			      const char *name, const char *server);
void omr_reporter_send_call(struct omr_reporter_client *reporter, uint64_t began,
			    const char *location);
void omr_reporter_send_wait(struct omr_reporter_client *reporter, uint64_t began, uint64_t ended,
			    enum omr_wait_reason reason, const char *location);
/* Reports a request. Call it in queue order, before the request leaves. `kernel` may be NULL. */
void omr_reporter_send_request(struct omr_reporter_client *reporter, uint32_t device,
			       const struct omr_request_info *request, const char *kernel,
			       const char *location);
/* Reports that all of a request's download has arrived. */
void omr_reporter_send_received(struct omr_reporter_client *reporter, uint32_t device,
				uint64_t request);
void omr_reporter_send_timing(struct omr_reporter_client *reporter, uint32_t device,
			      const Omr__Timing *timing, uint64_t round_trip);

#endif
