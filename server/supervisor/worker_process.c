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
					 params->inboxes,
					 params->policy,
					 params->key,
					 params->store,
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
		goto free_outpost;
	if (!omr_spawn_worker(&spawn, &worker->process, err))
		goto close_pipe;
	close(spawn.memory);
	worker->shm.socket = worker->process.socket;
	worker->listening = true;
	worker->timer.limit = params->policy->limits.kernel_nanoseconds;
	worker->busy_timer = omr_busy_timer_for(device, params->policy->limits.memory);
	worker->inboxes = params->inboxes;
	worker->channel = params->channel;
	omr_stream_init(&worker->lane, OMR_STREAM_SERVER, params->channel, worker->shm.channels,
			params->peer);
	*out = worker;
	return true;

close_pipe:
	omr_shm_close(&worker->shm);
free_outpost:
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
		omr_monitor_expect_exit(worker->process.warden);
	omr_stream_close_local(&worker->lane, "");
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
	uint64_t kernel_serial = channel->state->running_kernel.kernel_serial,
		 taken = channel->in.state->read;
	/* A kernel that cannot print, because its client is away, is not running. */
	bool held_up =
		taken == timer->taken && omr_ring_readable(&channel->in, NULL) > OMR_RING_SIZE / 2;

	if (!kernel_serial || kernel_serial != timer->kernel_serial)
		timer->elapsed = 0;
	else if (!held_up)
		timer->elapsed += now - timer->looked_at;
	if (omr_busy_timer_read(&worker->busy_timer, worker->process.pid, &worker->lane, now) >=
	    timer->limit)
		timer->elapsed = timer->limit;
	*timer = (struct omr_kernel_timer){timer->limit, now, kernel_serial, taken, timer->elapsed};
	if (timed_out(timer))
		kill_worker(worker);
}

void omr_worker_process_check_deadlines(struct omr_worker_process *worker, uint64_t now,
					uint64_t *timeout)
{
	struct omr_kernel_timer *timer = &worker->timer;

	if (timer->limit && worker->process.pid && !timed_out(timer)) {
		if (now >= timer->looked_at + OMR_MONITOR_INTERVAL)
			time_kernel(worker, now);
		*timeout = omr_min(*timeout, timer->looked_at + OMR_MONITOR_INTERVAL - now);
	}
	if (worker->kill_at && now >= worker->kill_at)
		kill_worker(worker);
	else if (worker->kill_at)
		*timeout = omr_min(*timeout, worker->kill_at - now);
}

/* The activity is the worker's, so it is copied before it is read: "activity\nlocation". */
static bool name_activity(const struct omr_worker_process *worker, struct omr_error *story)
{
	const struct omr_channel_state *state = worker->shm.channels->state;
	char activity[sizeof(state->activity)], *location = activity;
	struct omr_short_string place;

	_Static_assert(sizeof(state->running_kernel.activity) == sizeof(activity),
		       "either is copied whole");
	memcpy(activity,
	       timed_out(&worker->timer) ? state->running_kernel.activity : state->activity,
	       sizeof(activity));
	activity[sizeof(activity) - 1] = '\0';
	strsep(&location, "\n");
	place = omr_source_location(location);
	omr_error_set(story, OMR_ERR_FAULT, "%.500s",
		      activity[0] ? activity : "the device's worker");
	if (place.text[0])
		omr_error_append(story, " at %s", place.text);
	return activity[0];
}

static void name_signal(int signal, bool in_kernel, struct omr_error *story)
{
	const char *name = sigabbrev_np(signal);

	omr_error_append(story, " %s with signal %d (SIG%s, %s)",
			 signal == SIGKILL || signal == SIGTERM ? "was killed" : "crashed", signal,
			 name ? name : "RT", strsignal(signal));
	if (signal == SIGKILL)
		omr_error_append(story, "\nThe node may have run out of memory.");
	else if (in_kernel && (signal == SIGSEGV || signal == SIGBUS))
		omr_error_append(story,
				 "\nLook for a pointer whose data was not mapped, an index out of "
				 "bounds, or a need for more stack (LIBOMPTARGET_STACK_SIZE).");
}

/* Returns whether the worker was killed for exceeding a limit. */
static bool name_limit(const struct omr_worker_process *worker, int status,
		       const struct omr_exit_info *findings, struct omr_error *story)
{
	if (!WIFSIGNALED(status) || (WTERMSIG(status) != SIGKILL && WTERMSIG(status) != SIGXFSZ))
		return false;
	if (findings->offence[0])
		omr_error_append(story, " %s", findings->offence);
	else if (timed_out(&worker->timer))
		omr_error_append(
			story,
			" ran for longer than the server's --kernel-timeout of %g s\n"
			"Split its work among several kernels. On a GPU, too small a stack "
			"(LIBOMPTARGET_STACK_SIZE) can make a kernel hang.",
			(double)worker->timer.limit / OMR_SECOND);
	return findings->offence[0] || timed_out(&worker->timer);
}

void omr_worker_process_reap(struct omr_worker_process *worker)
{
	struct omr_error story;
	struct omr_exit_info findings;
	bool in_kernel = name_activity(worker, &story);
	int status = omr_spawn_reap(&worker->process, &findings);

	worker->kill_at = 0;
	worker->listening = false;

	if (name_limit(worker, status, &findings, &story))
		worker->shm.channels->state->worker_stats.refusals++;
	else if (WIFSIGNALED(status))
		name_signal(WTERMSIG(status), in_kernel, &story);
	else if (in_kernel)
		omr_error_append(&story,
				 " called exit(%d), which a target region may not do; return a "
				 "status to the host instead",
				 WEXITSTATUS(status));
	else
		omr_error_append(&story, " ended with status %d", WEXITSTATUS(status));
	if (findings.last_words[0])
		omr_error_append(&story, "\n%s", findings.last_words);
	snprintf(worker->exit_message, sizeof(worker->exit_message), "%s", story.text);
	omr_stream_close_remote(&worker->lane, worker->exit_message);
	/* Another device may be waiting for its half of a copy. */
	if (worker->session)
		omr_peer_copy_shm_abort(worker->inboxes, worker->channel);
}

void omr_worker_process_free(struct omr_worker_process *worker)
{
	omr_stream_free(&worker->lane);
	omr_shm_close(&worker->shm);
	free(worker);
}
