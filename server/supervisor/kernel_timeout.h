/*
 * Enforces --kernel-timeout: decides, from samples, when the monitor must kill a worker.
 *
 * The worker reports which kernel is running, but a CPU kernel can overwrite that report. So a
 * `host` worker is also timed by its CPU clock: each kernel begins with a request, so a worker that
 * keeps using the CPU and reads no input is in the same kernel.
 */
#ifndef OMR_SERVER_SUPERVISOR_KERNEL_TIMEOUT_H
#define OMR_SERVER_SUPERVISOR_KERNEL_TIMEOUT_H

#include <sys/types.h>

#include "core/net/stream.h"
#include "core/util/text.h"
#include "server/common/policy.h"

struct omr_kernel_timeout {
	const struct omr_stream *stream; /* the worker's */
	uint64_t limit;			 /* or 0 for none */
	bool reads_cpu_clock;
	uint64_t most_memory; /* the most that the worker can have mapped */

	/* These were read at the last sample. */
	uint64_t sampled_at, kernel_serial, output_read, cpu_time, input, output;
	uint64_t elapsed; /* in the kernel numbered `kernel_serial` */
	uint64_t busy;	  /* on the CPU since the worker last read input */
};

struct omr_kernel_timeout omr_kernel_timeout_for(const struct omr_stream *stream,
						 const Omr__Device *device,
						 const struct omr_limits *limits);
/* Takes a sample. If the kernel has run too long, words that in `violation` and returns true. */
bool omr_kernel_timeout_check(struct omr_kernel_timeout *timeout, pid_t worker,
			      struct omr_text *violation);

#endif
