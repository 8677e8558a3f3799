/*
 * For --kernel-timeout on the `host` back end: times a worker without taking its word.
 *
 * A CPU kernel can stop the stopwatch that its worker shows. But each kernel begins with a request,
 * so a worker that keeps using the CPU and takes no more input is still in the same one.
 */
#ifndef OMR_SERVER_SUPERVISOR_BUSY_TIMER_H
#define OMR_SERVER_SUPERVISOR_BUSY_TIMER_H

#include <stdbool.h>
#include <sys/types.h>

#include "core/net/stream.h"

struct omr_busy_timer {
	bool enabled;
	uint64_t most_memory;			      /* that the worker can truly have mapped */
	uint64_t sampled_at, cpu_time, input, output; /* at the last look */
	uint64_t busy;				      /* since it last took input */
};

struct omr_busy_timer omr_busy_timer_for(const Omr__Device *device, uint64_t memory_limit);
/* Returns how long the worker has been busy with one request, beyond what moving data explains. */
uint64_t omr_busy_timer_read(struct omr_busy_timer *timer, pid_t worker,
			     const struct omr_stream *stream, uint64_t now);

#endif
