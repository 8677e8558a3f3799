#include "server/supervisor/busy_timer.h"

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

struct omr_busy_timer omr_busy_timer_for(const Omr__Device *device, uint64_t memory_limit)
{
	return (struct omr_busy_timer){
		.enabled = strcmp(device->backend, "host") == 0 && !idle_threads_may_spin(),
		.most_memory = memory_limit ? memory_limit : device->memory,
		.sampled_at = omr_now(),
	};
}

static bool read_cpu_time(pid_t process, uint64_t *nanoseconds)
{
	struct timespec time;
	clockid_t clock;

	if (clock_getcpuclockid(process, &clock) || clock_gettime(clock, &time))
		return false;
	*nanoseconds = omr_nanoseconds(time);
	return true;
}

uint64_t omr_busy_timer_read(struct omr_busy_timer *timer, pid_t worker,
			     const struct omr_stream *stream, uint64_t now)
{
	/* The worker can overwrite both counters, so each is clamped to what is possible. */
	uint64_t input = omr_min(stream->channel->out.state->read, stream->in.delivered);
	uint64_t mapped = omr_min(stream->channel->state->worker.stats.memory, timer->most_memory);
	uint64_t sending = (stream->out.bytes - timer->output) * NANOSECONDS_PER_BYTE_SENT;
	uint64_t cpu_time;

	if (!timer->enabled || !read_cpu_time(worker, &cpu_time))
		return 0;
	if (cpu_time - timer->cpu_time > IDLE_CPU_TIME)
		timer->busy += omr_min(cpu_time - timer->cpu_time, now - timer->sampled_at);
	timer->busy -= input > timer->input ? timer->busy : omr_min(sending, timer->busy);
	timer->sampled_at = now;
	timer->cpu_time = cpu_time;
	timer->input = omr_max(timer->input, input);
	timer->output = stream->out.bytes;
	return timer->busy - omr_min(timer->busy, OVERHEAD + mapped * NANOSECONDS_PER_BYTE_MAPPED);
}
