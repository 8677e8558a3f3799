/*
 * Times a `host` backend's worker for --kernel-timeout, without trusting what the worker reports.
 *
 * A CPU kernel can overwrite its worker's record of the running kernel. But each kernel begins with
 * a request, so a worker that keeps using the CPU and reads no input is in the same kernel.
 */
#ifndef OMR_SERVER_SUPERVISOR_BUSY_TIMER_H
#define OMR_SERVER_SUPERVISOR_BUSY_TIMER_H

#include <stdbool.h>
#include <sys/types.h>

#include "core/net/stream.h"

struct omr_busy_timer {
	bool enabled;
	uint64_t most_memory;			      /* the most that the worker can have mapped */
	uint64_t sampled_at, cpu_time, input, output; /* at the last sample */
	uint64_t busy; /* time spent busy since the worker last read input */
};

struct omr_busy_timer omr_busy_timer_for(const Omr__Device *device, uint64_t memory_limit);
/* Returns how long the worker has been busy with one request, beyond what moving data explains. */
uint64_t omr_busy_timer_read(struct omr_busy_timer *timer, pid_t worker,
			     const struct omr_stream *stream, uint64_t now);

#endif
