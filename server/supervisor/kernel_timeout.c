#include "server/supervisor/kernel_timeout.h"

#include <string.h>

#include "core/config/env.h"

/* Allows for what a request does besides its kernel, such as planning or filling memory. */
#define OVERHEAD (2 * OMR_SECOND)
/* An idle worker wakes now and then, but uses less CPU time than this between two samples. */
#define IDLE_CPU_TIME OMR_MILLISECOND

enum {
	NANOSECONDS_PER_BYTE_MAPPED = 4,
	NANOSECONDS_PER_BYTE_SENT = 20,
};

/* Returns true if the admin has set how libomp's idle threads wait, so that they may spin. */
static bool idle_threads_may_spin(void)
{
	const char *policy = omr_env_get("OMP_WAIT_POLICY");

	return (policy && !omr_env_equals(policy, "passive")) || omr_env_get("KMP_BLOCKTIME") ||
	       omr_env_get("KMP_LIBRARY");
}

struct omr_kernel_timeout omr_kernel_timeout_for(const struct omr_stream *stream,
						 const Omr__Device *device,
						 const struct omr_limits *limits)
{
	return (struct omr_kernel_timeout){
		.stream = stream,
		.limit = limits->kernel_nanoseconds,
		.reads_cpu_clock = strcmp(device->backend, "host") == 0 && !idle_threads_may_spin(),
		.most_memory = limits->memory ? limits->memory : device->memory,
		.sampled_at = omr_now(),
	};
}

/* Returns how long the kernel that the worker reports has been running. */
static uint64_t time_reported_kernel(struct omr_kernel_timeout *timeout, uint64_t interval)
{
	const struct omr_channel *channel = timeout->stream->channel;
	uint64_t kernel_serial = channel->state->worker.running_kernel.kernel_serial;
	uint64_t output_read = channel->in.state->read;
	/* Time does not count while a kernel cannot print because its client is not reading. */
	bool blocked = output_read == timeout->output_read &&
		       omr_ring_readable(&channel->in, NULL) > OMR_RING_SIZE / 2;

	if (!kernel_serial || kernel_serial != timeout->kernel_serial)
		timeout->elapsed = 0;
	else if (!blocked)
		timeout->elapsed += interval;
	timeout->kernel_serial = kernel_serial;
	timeout->output_read = output_read;
	return timeout->elapsed;
}

/* Returns how long the worker has been busy with one request, beyond what moving data explains. */
static uint64_t time_request(struct omr_kernel_timeout *timeout, pid_t worker, uint64_t interval)
{
	const struct omr_stream *stream = timeout->stream;
	/* The worker can overwrite both counters, so each is clamped to what is possible. */
	uint64_t input = omr_min(stream->channel->out.state->read, stream->in.delivered);
	uint64_t mapped =
		omr_min(stream->channel->state->worker.stats.memory, timeout->most_memory);
	uint64_t output = stream->out.bytes, cpu_time;
	uint64_t sending = (output - timeout->output) * NANOSECONDS_PER_BYTE_SENT;
	struct timespec time;
	clockid_t clock;

	if (!timeout->reads_cpu_clock || clock_getcpuclockid(worker, &clock) ||
	    clock_gettime(clock, &time))
		return 0;
	cpu_time = omr_nanoseconds(time);
	if (cpu_time - timeout->cpu_time > IDLE_CPU_TIME)
		timeout->busy += omr_min(cpu_time - timeout->cpu_time, interval);
	timeout->busy -= input > timeout->input ? timeout->busy : omr_min(sending, timeout->busy);
	timeout->cpu_time = cpu_time;
	timeout->input = omr_max(timeout->input, input);
	timeout->output = output;
	return timeout->busy -
	       omr_min(timeout->busy, OVERHEAD + mapped * NANOSECONDS_PER_BYTE_MAPPED);
}

bool omr_kernel_timeout_check(struct omr_kernel_timeout *timeout, pid_t worker,
			      struct omr_text *violation)
{
	uint64_t interval = omr_now() - timeout->sampled_at;

	timeout->sampled_at += interval;
	if (!timeout->limit || omr_max(time_reported_kernel(timeout, interval),
				       time_request(timeout, worker, interval)) < timeout->limit)
		return false;
	*violation =
		omr_text_format("ran for longer than the server's --kernel-timeout of %g s\n"
				"Split its work among several kernels. On a GPU, too small a stack "
				"(LIBOMPTARGET_STACK_SIZE) can make a kernel hang.",
				(double)timeout->limit / OMR_SECOND);
	return true;
}
