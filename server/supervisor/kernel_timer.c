#include "server/supervisor/kernel_timer.h"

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

struct omr_kernel_timer omr_kernel_timer_for(const struct omr_stream *stream,
					     const Omr__Device *device, uint64_t memory_limit)
{
	return (struct omr_kernel_timer){
		.stream = stream,
		.reads_cpu_clock = strcmp(device->backend, "host") == 0 && !idle_threads_may_spin(),
		.most_memory = memory_limit ? memory_limit : device->memory,
		.sampled_at = omr_now(),
	};
}

/* Returns how long the kernel that the worker reports has been running. */
static uint64_t time_reported_kernel(struct omr_kernel_timer *timer, uint64_t interval)
{
	const struct omr_channel *channel = timer->stream->channel;
	uint64_t kernel_serial = channel->state->worker.running_kernel.kernel_serial;
	uint64_t output_read = channel->in.state->read;
	/* Time does not count while a kernel cannot print because its client is not reading. */
	bool blocked = output_read == timer->output_read &&
		       omr_ring_readable(&channel->in, NULL) > OMR_RING_SIZE / 2;

	if (!kernel_serial || kernel_serial != timer->kernel_serial)
		timer->elapsed = 0;
	else if (!blocked)
		timer->elapsed += interval;
	timer->kernel_serial = kernel_serial;
	timer->output_read = output_read;
	return timer->elapsed;
}

/* Returns how long the worker has been busy with one request, beyond what moving data explains. */
static uint64_t time_request(struct omr_kernel_timer *timer, pid_t worker, uint64_t interval)
{
	const struct omr_stream *stream = timer->stream;
	/* The worker can overwrite both counters, so each is clamped to what is possible. */
	uint64_t input = omr_min(stream->channel->out.state->read, stream->in.delivered);
	uint64_t mapped = omr_min(stream->channel->state->worker.stats.memory, timer->most_memory);
	uint64_t output = stream->out.bytes, cpu_time;
	uint64_t sending = (output - timer->output) * NANOSECONDS_PER_BYTE_SENT;
	struct timespec time;
	clockid_t clock;

	if (clock_getcpuclockid(worker, &clock) || clock_gettime(clock, &time))
		return 0;
	cpu_time = omr_nanoseconds(time);
	if (cpu_time - timer->cpu_time > IDLE_CPU_TIME)
		timer->busy += omr_min(cpu_time - timer->cpu_time, interval);
	timer->busy -= input > timer->input ? timer->busy : omr_min(sending, timer->busy);
	timer->cpu_time = cpu_time;
	timer->input = omr_max(timer->input, input);
	timer->output = output;
	return timer->busy - omr_min(timer->busy, OVERHEAD + mapped * NANOSECONDS_PER_BYTE_MAPPED);
}

uint64_t omr_kernel_timer_sample(struct omr_kernel_timer *timer, pid_t worker)
{
	uint64_t interval = omr_now() - timer->sampled_at;

	timer->sampled_at += interval;
	return omr_max(time_reported_kernel(timer, interval),
		       timer->reads_cpu_clock ? time_request(timer, worker, interval) : 0);
}
