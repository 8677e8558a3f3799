/* Sends the times of uploads, kernels and downloads to a client that asked for them in Open. */
#ifndef OMR_SERVER_WORKER_SESSION_PROFILING_H
#define OMR_SERVER_WORKER_SESSION_PROFILING_H

#include "core/util/clock.h"
#include "proto/device.pb-c.h"

/* The state of profiling. If it is all zero, no clock is read and nothing is sent. */
struct omr_profiling {
	uint64_t origin;      /* when Open arrived; the other times count from it */
	uint64_t ready;	      /* when the worker became ready for the current request */
	uint64_t device_free; /* when the last kernels that were timed ended */
	uint64_t kernel_time; /* the total time of all kernels that were timed */
};

struct omr_pending_launch;

/* Returns the nanoseconds since the Open request, or 0 if profiling is off. */
static inline uint64_t omr_profiling_now(const struct omr_profiling *profiling)
{
	return profiling->origin ? omr_now() - profiling->origin : 0;
}

/* Sends the time that an upload took. Call it after the last byte has arrived. */
void omr_profiling_send_upload(const struct omr_profiling *profiling, const Omr__Request *request);
/* Sends the time at which a download begins. Call it before the first byte leaves. */
void omr_profiling_send_download(const struct omr_profiling *profiling,
				 const Omr__Request *request);
/* Sends the time of `count` launches that just finished. `total_time` sums all launches so far. */
void omr_profiling_send_kernels(struct omr_profiling *profiling,
				const struct omr_pending_launch *launches, size_t count,
				uint64_t total_time);

#endif
