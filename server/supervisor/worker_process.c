#include "server/supervisor/worker_process.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/util/array.h"
#include "core/util/source_location.h"
#include "server/common/peer_copy_shm.h"

#define GRACE OMR_SECOND

bool omr_worker_process_start(const struct omr_worker_params *params,
			      struct omr_worker_process **out, struct omr_error *err)
{
	const Omr__Device *device = params->device;
	struct omr_spawn_params spawn = {"serve",
					 device->backend,
					 device->index,
					 omr_shm_create(err),
					 params->peer_copy_fd,
					 params->policy,
					 params->key,
					 params->cache_dir,
					 .device_id = device->id};
	struct omr_worker_process *worker;

	if (spawn.memory < 0)
		return false;
	worker = calloc(1, sizeof(*worker));
	if (!worker) {
		omr_error_set(err, OMR_ERR_NO_MEMORY, "the server is out of memory");
		goto close_memory;
	}
	if (!omr_shm_open(&worker->shm, OMR_SHM_RELAY, spawn.memory, -1, 1, err))
		goto free_worker;
	if (!omr_spawn_worker(&spawn, &worker->process, err))
		goto close_shm;
	close(spawn.memory);
	worker->shm.socket = worker->process.socket;
	worker->listening = true;
	worker->timer.limit = params->policy->limits.kernel_nanoseconds;
	worker->busy_timer = omr_busy_timer_for(device, params->policy->limits.memory);
	worker->peer_copy_fd = params->peer_copy_fd;
	worker->channel = params->channel;
	omr_stream_init(&worker->stream, OMR_STREAM_SERVER, params->channel, worker->shm.channels,
			params->transport);
	*out = worker;
	return true;

close_shm:
	omr_shm_close(&worker->shm);
free_worker:
	free(worker);
close_memory:
	close(spawn.memory);
	return false;
}

void omr_worker_process_stop(struct omr_worker_process *worker)
{
	worker->session = NULL;
	worker->kill_at = omr_now() + GRACE;
	if (worker->process.pid)
		omr_monitor_expect_exit(worker->process.monitor);
	omr_stream_close_local(&worker->stream, "");
}

static void kill_worker(struct omr_worker_process *worker)
{
	if (worker->process.pid)
		kill(-worker->process.pid, SIGKILL);
	worker->kill_at = 0;
}

static bool timed_out(const struct omr_kernel_timer *timer)
{
	return timer->limit && timer->elapsed >= timer->limit;
}

static void time_kernel(struct omr_worker_process *worker, uint64_t now)
{
	struct omr_kernel_timer *timer = &worker->timer;
	const struct omr_channel *channel = worker->shm.channels;
	uint64_t kernel_serial = channel->state->worker.running_kernel.kernel_serial,
		 output_read = channel->in.state->read;
	/* Time does not count while a kernel cannot print because its client is not reading. */
	bool blocked = output_read == timer->output_read &&
		       omr_ring_readable(&channel->in, NULL) > OMR_RING_SIZE / 2;

	if (!kernel_serial || kernel_serial != timer->kernel_serial)
		timer->elapsed = 0;
	else if (!blocked)
		timer->elapsed += now - timer->sampled_at;
	if (omr_busy_timer_read(&worker->busy_timer, worker->process.pid, &worker->stream, now) >=
	    timer->limit)
		timer->elapsed = timer->limit;
	*timer = (struct omr_kernel_timer){timer->limit, now, kernel_serial, output_read,
					   timer->elapsed};
	if (timed_out(timer))
		kill_worker(worker);
}

void omr_worker_process_check_deadlines(struct omr_worker_process *worker, uint64_t now,
					uint64_t *timeout)
{
	struct omr_kernel_timer *timer = &worker->timer;

	if (timer->limit && worker->process.pid && !timed_out(timer)) {
		if (now >= timer->sampled_at + OMR_MONITOR_INTERVAL)
			time_kernel(worker, now);
		*timeout = omr_min(*timeout, timer->sampled_at + OMR_MONITOR_INTERVAL - now);
	}
	if (worker->kill_at && now >= worker->kill_at)
		kill_worker(worker);
	else if (worker->kill_at)
		*timeout = omr_min(*timeout, worker->kill_at - now);
}

/*
 * Begins `message` with the worker's activity, and returns true if it had one. The text has the
 * form "activity\nlocation", and is copied before it is parsed because the worker can write it.
 */
static bool describe_activity(const struct omr_worker_process *worker, struct omr_error *message)
{
	const struct omr_channel_state *state = worker->shm.channels->state;
	char activity[sizeof(state->worker.activity)], *location = activity;
	struct omr_short_string source;

	_Static_assert(sizeof(state->worker.running_kernel.activity) == sizeof(activity),
		       "either is copied whole");
	memcpy(activity,
	       timed_out(&worker->timer) ? state->worker.running_kernel.activity
					 : state->worker.activity,
	       sizeof(activity));
	activity[sizeof(activity) - 1] = '\0';
	strsep(&location, "\n");
	source = omr_source_location(location);
	omr_error_set(message, OMR_ERR_FAULT, "%.500s",
		      activity[0] ? activity : "the device's worker");
	if (source.text[0])
		omr_error_append(message, " at %s", source.text);
	return activity[0];
}

static void describe_signal(int signal, bool in_kernel, struct omr_error *message)
{
	const char *name = sigabbrev_np(signal);

	omr_error_append(message, " %s with signal %d (SIG%s, %s)",
			 signal == SIGKILL || signal == SIGTERM ? "was killed" : "crashed", signal,
			 name ? name : "RT", strsignal(signal));
	if (signal == SIGKILL)
		omr_error_append(message, "\nThe node may have run out of memory.");
	else if (in_kernel && (signal == SIGSEGV || signal == SIGBUS))
		omr_error_append(message,
				 "\nLook for a pointer whose data was not mapped, an index out of "
				 "bounds, or a need for more stack (LIBOMPTARGET_STACK_SIZE).");
}

/* Returns true if the worker was killed for exceeding a limit, which it appends to `message`. */
static bool describe_limit(const struct omr_worker_process *worker, int status,
			   const struct omr_exit_info *exit_info, struct omr_error *message)
{
	if (!WIFSIGNALED(status) || (WTERMSIG(status) != SIGKILL && WTERMSIG(status) != SIGXFSZ))
		return false;
	if (exit_info->violation[0])
		omr_error_append(message, " %s", exit_info->violation);
	else if (timed_out(&worker->timer))
		omr_error_append(
			message,
			" ran for longer than the server's --kernel-timeout of %g s\n"
			"Split its work among several kernels. On a GPU, too small a stack "
			"(LIBOMPTARGET_STACK_SIZE) can make a kernel hang.",
			(double)worker->timer.limit / OMR_SECOND);
	return exit_info->violation[0] || timed_out(&worker->timer);
}

void omr_worker_process_reap(struct omr_worker_process *worker)
{
	struct omr_error message;
	struct omr_exit_info exit_info;
	bool in_kernel = describe_activity(worker, &message);
	int status = omr_spawn_reap(&worker->process, &exit_info);

	worker->kill_at = 0;
	worker->listening = false;

	if (describe_limit(worker, status, &exit_info, &message))
		worker->shm.channels->state->worker.stats.refusals++;
	else if (WIFSIGNALED(status))
		describe_signal(WTERMSIG(status), in_kernel, &message);
	else if (in_kernel)
		omr_error_append(&message,
				 " called exit(%d), which a target region may not do; return a "
				 "status to the host instead",
				 WEXITSTATUS(status));
	else
		omr_error_append(&message, " ended with status %d", WEXITSTATUS(status));
	if (exit_info.stderr_tail[0])
		omr_error_append(&message, "\n%s", exit_info.stderr_tail);
	snprintf(worker->exit_message, sizeof(worker->exit_message), "%s", message.text);
	omr_stream_close_remote(&worker->stream, worker->exit_message);
	/* Another device may be waiting for this worker's side of a peer copy. */
	if (worker->session)
		omr_peer_copy_shm_abort(worker->peer_copy_fd, worker->channel);
}

void omr_worker_process_free(struct omr_worker_process *worker)
{
	omr_stream_free(&worker->stream);
	omr_shm_close(&worker->shm);
	free(worker);
}
