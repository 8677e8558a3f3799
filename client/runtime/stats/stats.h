/*
 * The hooks through which the session feeds the report, the trace, the log of waits, the slow-run
 * hint and the progress line. Apart from omr_stats_open(), all are safe in a signal handler.
 */
#ifndef OMR_CLIENT_RUNTIME_STATS_STATS_H
#define OMR_CLIENT_RUNTIME_STATS_STATS_H

#include "client/common/link_client.h"
#include "client/runtime/stats/progress_meter.h"
#include "client/runtime/stats/reporter_client.h"

struct omr_stats {
	struct omr_report_options options;
	struct omr_reporter_client reporter;
	struct omr_progress_meter progress;
	const struct omr_shm *link;
	struct omr_start_info start;

	uint32_t device_count;
	const struct omr_link_stats *devices[OMR_MAX_DEVICES];
	_Atomic uint64_t kernel_time_counted[OMR_MAX_DEVICES], outage_counted[OMR_MAX_DEVICES];
	_Atomic uint64_t uploaded; /* bytes, since the last wait that emptied a queue */
	_Atomic uint64_t output;   /* counts the pieces of kernels' output */

	_Atomic uint64_t timer; /* packs the time waited and the number of waiting threads */
	_Atomic uint64_t in_kernels, in_outages; /* parts of the time waited */
	/* The rest of that time, with uploads under OMR_REASON_WINDOW. */
	struct {
		_Atomic uint64_t count, time, avoidable;
	} lost[OMR_REASON_COUNT];
};

/* A wait that has just ended. The last fields may be left zero. */
struct omr_wait {
	uint64_t began;
	enum omr_wait_reason reason;
	const char *location;
	uint64_t download_began;
	const char *silent_call; /* by which the awaited kernel could have printed, but did not */
	bool is_avoidable;	 /* by the mode `estimate` */
};

/* Starts the reporter in `directory`, if the options need it. The link may open later. */
bool omr_stats_open(struct omr_stats *stats, const struct omr_report_options *options,
		    const struct omr_shm *link, const char *directory, struct omr_error *err);
/* Adds a device to the stats, the progress line and the report. Call it in order of number. */
void omr_stats_add_device(struct omr_stats *stats, const struct omr_remote_device *device);
/* Disconnects a forked child from its parent's reporter, and begins the child's own run. */
void omr_stats_after_fork(struct omr_stats *inherited);
/* Returns once the report, if there is one, has been printed and the files are complete. */
void omr_stats_close(struct omr_stats *stats);
/* Prints a hint if a long run spent over half its time waiting, not counting kernels' own time. */
void omr_stats_print_hint(const struct omr_stats *stats);

/* Returns the time at which a call begins, or 0 if there is no trace. */
static inline uint64_t omr_stats_begin_call(const struct omr_stats *stats)
{
	return stats->options.trace_file ? omr_now() : 0;
}

/* Adds the call to the trace unless `began` is 0, and erases the progress line. */
void omr_stats_end_call(struct omr_stats *stats, uint64_t began, const char *location);

/* Starts timing a wait for a device. Returns the present time, for omr_stats_end_wait(). */
uint64_t omr_stats_begin_wait(struct omr_stats *stats);
/* Adds a wait to the totals, the log and the report, and returns its length. */
uint64_t omr_stats_end_wait(struct omr_stats *stats, const struct omr_wait *wait);

enum omr_request_stage {
	OMR_REQUEST_SENDING,	 /* it is the request's turn, and nothing has left yet */
	OMR_REQUEST_UPLOADING,	 /* the first byte of the upload comes next */
	OMR_REQUEST_SENT,	 /* the last byte is in the shm */
	OMR_REQUEST_DOWNLOADING, /* the first bytes of the download have arrived */
	OMR_REQUEST_ANSWERED,
};

struct omr_request_stats {
	uint32_t device;
	const Omr__Request *message;
	uint64_t download_size;
	const char *kernel, *location; /* or NULL */
};

/*
 * Records that a request has reached a stage. As a transfer begins, returns the counter to which
 * its bytes must be added as they move, or NULL if nobody watches it.
 */
_Atomic uint64_t *omr_stats_request(struct omr_stats *stats, enum omr_request_stage stage,
				    const struct omr_request_stats *request);
/* Sends the reporter a worker's timing of a transfer or of kernels. */
void omr_stats_timing(struct omr_stats *stats, uint32_t device, const Omr__Timing *timing);

#endif
