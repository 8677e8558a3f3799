/* When a device took data, ran kernels and gave data, told to a client that asks at opening. */
#ifndef OMR_SERVER_WORKER_SESSION_PROFILING_H
#define OMR_SERVER_WORKER_SESSION_PROFILING_H

#include "core/util/clock.h"
#include "proto/device.pb-c.h"

/* All zero is off, and then no clock is read and nothing is sent. */
struct omr_profiling {
	uint64_t origin;
	uint64_t ready;	       /* for the request in hand */
	uint64_t device_free;  /* of the last kernels that were timed */
	uint64_t kernels_took; /* those, and all before them */
};

/* A run of launches that have finished since the last look at the device. */
struct omr_finished_launches {
	uint64_t count, first_request, last_request;
	uint64_t launched_at; /* the first, from omr_profiling_now() */
	uint64_t total_time;  /* as in omr_progress, of all launches so far */
};

static inline uint64_t omr_profiling_now(const struct omr_profiling *timings)
{
	return timings->origin ? omr_now() - timings->origin : 0;
}

void omr_profiling_open(struct omr_profiling *timings, const Omr__Open *open);
/* Before the worker looks for its next request. */
void omr_profiling_mark_ready(struct omr_profiling *timings);

/* After the request's last byte has come, and before its first byte leaves. */
void omr_profiling_send_upload(const struct omr_profiling *timings, const Omr__Request *request);
void omr_profiling_send_download(const struct omr_profiling *timings, const Omr__Request *request);
void omr_profiling_send_kernels(struct omr_profiling *timings,
				const struct omr_finished_launches *launches);

#endif
