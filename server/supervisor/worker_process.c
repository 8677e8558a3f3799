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

bool omr_outpost_start(const struct omr_commission *commission, struct omr_outpost **out,
		       struct omr_error *err)
{
	const Omr__Device *device = commission->device;
	struct omr_spawn spawn = {"serve",
				  device->backend,
				  device->index,
				  omr_pipe_memory(err),
				  commission->inboxes,
				  commission->policy,
				  commission->key,
				  commission->store,
				  .device_id = device->id};
	struct omr_outpost *outpost;

	if (spawn.memory < 0)
		return false;
	outpost = calloc(1, sizeof(*outpost));
	if (!outpost) {
		omr_error_set(err, OMR_NO_MEMORY, "the server is out of memory");
		goto close_memory;
	}
	if (!omr_pipe_open(&outpost->pipe, OMR_RELAY, spawn.memory, -1, 1, err))
		goto free_outpost;
	if (!omr_spawn_worker(&spawn, &outpost->process, err))
		goto close_pipe;
	close(spawn.memory);
	outpost->pipe.socket = outpost->process.socket;
	outpost->listening = true;
	outpost->timer.limit = commission->policy->limits.kernel_nanoseconds;
	outpost->busy_timer = omr_busy_timer_for(device, commission->policy->limits.memory);
	outpost->inboxes = commission->inboxes;
	outpost->channel = commission->channel;
	omr_lane_init(&outpost->lane, OMR_LANE_SERVER, commission->channel, outpost->pipe.channels,
		      commission->peer);
	*out = outpost;
	return true;

close_pipe:
	omr_pipe_close(&outpost->pipe);
free_outpost:
	free(outpost);
close_memory:
	close(spawn.memory);
	return false;
}

void omr_outpost_dismiss(struct omr_outpost *outpost)
{
	outpost->session = NULL;
	outpost->kill_at = omr_now() + GRACE;
	if (outpost->process.pid)
		omr_warden_expect_end(outpost->process.warden);
	omr_lane_close_local(&outpost->lane, "");
}

static void kill_worker(struct omr_outpost *outpost)
{
	if (outpost->process.pid)
		kill(-outpost->process.pid, SIGKILL);
	outpost->kill_at = 0;
}

static bool timed_out(const struct omr_kernel_timer *timer)
{
	return timer->limit && timer->elapsed >= timer->limit;
}

static void time_kernel(struct omr_outpost *outpost, uint64_t now)
{
	struct omr_kernel_timer *timer = &outpost->timer;
	const struct omr_channel *channel = outpost->pipe.channels;
	uint64_t lap = channel->state->stopwatch.lap, taken = channel->in.state->read;
	/* A kernel that cannot print, because its client is away, is not running. */
	bool held_up =
		taken == timer->taken && omr_ring_readable(&channel->in, NULL) > OMR_RING_SIZE / 2;

	if (!lap || lap != timer->lap)
		timer->elapsed = 0;
	else if (!held_up)
		timer->elapsed += now - timer->looked_at;
	if (omr_busy_timer_read(&outpost->busy_timer, outpost->process.pid, &outpost->lane, now) >=
	    timer->limit)
		timer->elapsed = timer->limit;
	*timer = (struct omr_kernel_timer){timer->limit, now, lap, taken, timer->elapsed};
	if (timed_out(timer))
		kill_worker(outpost);
}

void omr_outpost_keep_time(struct omr_outpost *outpost, uint64_t now, uint64_t *timeout)
{
	struct omr_kernel_timer *timer = &outpost->timer;

	if (timer->limit && outpost->process.pid && !timed_out(timer)) {
		if (now >= timer->looked_at + OMR_PATROL_INTERVAL)
			time_kernel(outpost, now);
		*timeout = omr_min(*timeout, timer->looked_at + OMR_PATROL_INTERVAL - now);
	}
	if (outpost->kill_at && now >= outpost->kill_at)
		kill_worker(outpost);
	else if (outpost->kill_at)
		*timeout = omr_min(*timeout, outpost->kill_at - now);
}

/* The remark is the worker's, so it is copied before it is read: "activity\nlocation". */
static bool name_activity(const struct omr_outpost *outpost, struct omr_error *story)
{
	const struct omr_channel_state *state = outpost->pipe.channels->state;
	char remark[sizeof(state->remark)], *location = remark;
	struct omr_phrase place;

	_Static_assert(sizeof(state->stopwatch.remark) == sizeof(remark), "either is copied whole");
	memcpy(remark, timed_out(&outpost->timer) ? state->stopwatch.remark : state->remark,
	       sizeof(remark));
	remark[sizeof(remark) - 1] = '\0';
	strsep(&location, "\n");
	place = omr_source_place(location);
	omr_error_set(story, OMR_FAULT, "%.500s", remark[0] ? remark : "the device's worker");
	if (place.text[0])
		omr_error_append(story, " at %s", place.text);
	return remark[0];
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
static bool name_limit(const struct omr_outpost *outpost, int status,
		       const struct omr_findings *findings, struct omr_error *story)
{
	if (!WIFSIGNALED(status) || (WTERMSIG(status) != SIGKILL && WTERMSIG(status) != SIGXFSZ))
		return false;
	if (findings->offence[0])
		omr_error_append(story, " %s", findings->offence);
	else if (timed_out(&outpost->timer))
		omr_error_append(
			story,
			" ran for longer than the server's --kernel-timeout of %g s\n"
			"Split its work among several kernels. On a GPU, too small a stack "
			"(LIBOMPTARGET_STACK_SIZE) can make a kernel hang.",
			(double)outpost->timer.limit / OMR_SECOND);
	return findings->offence[0] || timed_out(&outpost->timer);
}

void omr_outpost_bury(struct omr_outpost *outpost)
{
	struct omr_error story;
	struct omr_findings findings;
	bool in_kernel = name_activity(outpost, &story);
	int status = omr_spawn_reap(&outpost->process, &findings);

	outpost->kill_at = 0;
	outpost->listening = false;

	if (name_limit(outpost, status, &findings, &story))
		outpost->pipe.channels->state->usage.refusals++;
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
	snprintf(outpost->epitaph, sizeof(outpost->epitaph), "%s", story.text);
	omr_lane_close_remote(&outpost->lane, outpost->epitaph);
	/* Another device may be waiting for its half of a copy. */
	if (outpost->session)
		omr_inboxes_withdraw(outpost->inboxes, outpost->channel);
}

void omr_outpost_free(struct omr_outpost *outpost)
{
	omr_lane_free(&outpost->lane);
	omr_pipe_close(&outpost->pipe);
	free(outpost);
}
