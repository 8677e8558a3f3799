/*
 * Times a worker's kernels for --kernel-timeout, from the samples that its monitor takes.
 *
 * The worker reports which kernel is running, but a CPU kernel can overwrite that report. So a
 * `host` worker is also timed by its CPU clock: each kernel begins with a request, so a worker that
 * keeps using the CPU and reads no input is in the same kernel.
 */
#ifndef OMR_SERVER_SUPERVISOR_KERNEL_TIMER_H
#define OMR_SERVER_SUPERVISOR_KERNEL_TIMER_H

#include <sys/types.h>

#include "core/net/stream.h"

struct omr_kernel_timer {
	const struct omr_stream *stream; /* the worker's; NULL if nothing is timed */
	bool reads_cpu_clock;
	uint64_t most_memory; /* the most that the worker can have mapped */

	/* These were read at the last sample. */
	uint64_t sampled_at, kernel_serial, output_read, cpu_time, input, output;
	uint64_t elapsed; /* in the kernel numbered `kernel_serial` */
	uint64_t busy;	  /* on the CPU since the worker last read input */
};

struct omr_kernel_timer omr_kernel_timer_for(const struct omr_stream *stream,
					     const Omr__Device *device, uint64_t memory_limit);
/* Takes a sample, and returns how long the current kernel has run. Any one thread may call this. */
uint64_t omr_kernel_timer_sample(struct omr_kernel_timer *timer, pid_t worker);

#endif
