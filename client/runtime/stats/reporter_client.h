/*
 * Sends events to the reporter, if the user has asked for a report or a trace. Otherwise there is
 * no reporter, and these functions do nothing.
 *
 * Only a thread that is inside the library sends, so all of it is safe in a signal handler.
 */
#ifndef OMR_CLIENT_RUNTIME_STATS_REPORTER_CLIENT_H
#define OMR_CLIENT_RUNTIME_STATS_REPORTER_CLIENT_H

#include "client/common/report_event.h"
#include "core/ipc/framer.h"

enum omr_report_mode {
	OMR_REPORT_HINT,
	OMR_REPORT_OFF,
	OMR_REPORT_ON
};

/* What the user has asked to be told about the run. */
struct omr_report_options {
	enum omr_report_mode mode;
	const char *json_file, *trace_file; /* or NULL */
	bool log_waits;
};

struct omr_reporter_client {
	atomic_bool open;
	struct omr_shm shm;
	struct omr_framer framer;
};

/* Starts the reporter program in `directory`, if the options ask for a report or a trace. */
bool omr_reporter_open(struct omr_reporter_client *reporter,
		       const struct omr_report_options *options, const char *directory, bool forked,
		       struct omr_error *err);
/* Sends an event. If its time is 0, sets that to the present. */
void omr_reporter_send(struct omr_reporter_client *reporter, struct omr_report_event *event);
/* Ends the reporter. Returns once the report has been printed and the files are complete. */
void omr_reporter_close(struct omr_reporter_client *reporter);
/* Disconnects a forked child from its parent's reporter, which keeps running. */
void omr_reporter_detach(struct omr_reporter_client *reporter);

#endif
