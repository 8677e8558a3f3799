#include "server/worker/session/pending_launches.h"

#include <stdio.h>
#include <string.h>

#include "core/util/source_location.h"
#include "server/worker/session/events.h"

#define TIMING_POLL (50 * OMR_MICROSECOND)

static bool blame(const struct omr_pending_launch *launch, struct omr_error *err)
{
	omr_error_prepend(err, "kernel %.500s: ", launch->kernel);
	snprintf(err->where, sizeof(err->where), "%s", omr_source_location(launch->location).text);
	return false;
}

bool omr_pending_launches_start(struct omr_worker *worker, const struct omr_symbol *kernel,
				struct omr_launch *launch, struct omr_error *err)
{
	struct omr_pending_launch pending = {worker->request->id, kernel->name, worker->location,
					     omr_profiling_now(&worker->timings)};
	bool ok;

	if (!omr_array_reserve(&worker->queue.launches, 1, err))
		return false;
	launch->kernel = kernel->kernel;
	worker->queue.may_have_printed |= kernel->may_print;
	omr_worker_set_activity(worker, "kernel ", kernel->name);
	ok = worker->backend->launch(worker->device, launch, err);
	omr_worker_set_activity(worker, NULL, NULL);
	if (ok)
		return omr_array_push(&worker->queue.launches, pending, err);
	/* A fault may be an earlier launch's, which omr_pending_launches_check() will find out. */
	return blame(&pending, err);
}

static void publish(struct omr_worker *worker, uint64_t request)
{
	struct omr_channel_state *state = worker->framer.channel->state;

	if (request > state->finished) {
		state->finished = request;
		omr_shm_wake_relay(&worker->shm, worker->request && worker->request->wait &&
							 request == worker->request->id);
	}
}

static void publish_usage(struct omr_worker *worker, const struct omr_progress *progress)
{
	struct omr_worker_stats *worker_stats = &worker->framer.channel->state->worker_stats;

	atomic_store_explicit(&worker_stats->launches, progress->launches, memory_order_relaxed);
	atomic_store_explicit(&worker_stats->kernel_nanoseconds, progress->nanoseconds,
			      memory_order_relaxed);
}

static void retire(struct omr_worker *worker, const struct omr_progress *progress)
{
	struct omr_pending_launch *at = worker->queue.launches.at;
	size_t *count = &worker->queue.launches.count, *first = &worker->queue.first;
	uint64_t newly =
		omr_min(progress->launches - omr_min(progress->launches, worker->queue.finished),
			*count - *first);
	uint64_t request = newly ? at[*first + newly - 1].request : 0;

	if (newly)
		omr_profiling_send_kernels(&worker->timings,
					   &(struct omr_finished_launches){
						   newly, at[*first].request, request,
						   at[*first].launched_at, progress->nanoseconds});
	worker->queue.finished += newly;
	*first += newly;
	/* The request in hand may yet have something to say. */
	publish(worker, omr_min(request, worker->queue.queued));
	if (*first && *first >= *count / 2) {
		*count -= *first;
		memmove(at, at + *first, *count * sizeof(*at));
		*first = 0;
	}
}

static bool look(struct omr_worker *worker, bool wait, struct omr_error *err)
{
	struct omr_progress progress = {0};
	bool ok = worker->backend->progress(worker->device, wait, &progress, err);

	publish_usage(worker, &progress);
	worker->queue.idle = ok && progress.idle;
	if (worker->queue.idle && worker->queue.may_have_printed) {
		omr_events_flush();
		worker->queue.may_have_printed = false;
	}
	retire(worker, &progress);
	if (worker->queue.idle)
		publish(worker, worker->queue.queued);
	if (!ok && worker->queue.first < worker->queue.launches.count)
		return blame(&worker->queue.launches.at[worker->queue.first], err);
	return ok;
}

static bool has_several_to_time(const struct omr_worker *worker)
{
	return worker->timings.origin && worker->queue.launches.count - worker->queue.first > 1;
}

bool omr_pending_launches_check(struct omr_worker *worker, bool wait, struct omr_error *err)
{
	const struct timespec pause = omr_timespec(TIMING_POLL);

	/* One long wait would time all that is queued as one. */
	while (wait && has_several_to_time(worker)) {
		if (!look(worker, false, err))
			return false;
		if (worker->queue.idle)
			break;
		nanosleep(&pause, NULL);
	}
	return look(worker, wait, err);
}
