#include "server/worker/session/pending_launches.h"

#include <stdio.h>
#include <string.h>

#include "core/util/source_location.h"
#include "server/worker/session/events.h"
#include "server/worker/session/running_kernel.h"

#define TIMING_POLL (50 * OMR_MICROSECOND)

static bool fail_in_kernel(const struct omr_pending_launch *launch, struct omr_error *err)
{
	omr_error_prepend(err, "kernel %.500s: ", launch->kernel);
	snprintf(err->where, sizeof(err->where), "%s", omr_source_location(launch->location).text);
	return false;
}

bool omr_pending_launches_start(struct omr_worker *worker, const struct omr_symbol *kernel,
				struct omr_launch *launch, struct omr_error *err)
{
	struct omr_pending_launch record = {worker->request->id, kernel->name, worker->location,
					    .launched_at = omr_profiling_now(&worker->profiling)};
	bool ok;

	if (!omr_array_reserve(&worker->pending.launches, 1, err))
		return false;
	launch->kernel = kernel->kernel;
	launch->size = &record.size;
	worker->pending.may_have_printed |= kernel->printing_call != NULL;
	omr_worker_set_activity(worker, "kernel ", kernel->name);
	ok = worker->backend->launch(launch, err);
	if (ok)
		worker->pending.launches.at[worker->pending.launches.count++] = record;
	omr_worker_set_activity(worker, NULL, NULL);
	/* A fault may be an earlier launch's, which omr_pending_launches_check() will find out. */
	return ok || fail_in_kernel(&record, err);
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

static void retire(struct omr_worker *worker, const struct omr_progress *progress)
{
	struct omr_pending_launch *at = worker->pending.launches.at;
	size_t *count = &worker->pending.launches.count, *first = &worker->pending.first;
	uint64_t newly =
		omr_min(progress->launches - omr_min(progress->launches, worker->pending.finished),
			*count - *first);
	uint64_t request = newly ? at[*first + newly - 1].request : 0;

	if (newly)
		omr_profiling_send_kernels(&worker->profiling, at + *first, newly,
					   progress->nanoseconds);
	worker->pending.finished += newly;
	*first += newly;
	/* The current request is not published as finished, as it may still reply or fail. */
	publish(worker, omr_min(request, worker->pending.queued));
	if (*first && *first >= *count / 2) {
		*count -= *first;
		memmove(at, at + *first, *count * sizeof(*at));
		*first = 0;
	}
}

static bool query_device(struct omr_worker *worker, bool wait, struct omr_error *err)
{
	struct omr_worker_stats *stats = &worker->framer.channel->state->worker.stats;
	struct omr_progress progress = {0};
	bool ok = worker->backend->progress(wait, &progress, err);

	omr_running_kernel_advance(progress.launches);
	atomic_store_explicit(&stats->launches, progress.launches, memory_order_relaxed);
	atomic_store_explicit(&stats->kernel_nanoseconds, progress.nanoseconds,
			      memory_order_relaxed);
	worker->pending.idle = ok && progress.idle;
	if (worker->pending.idle && worker->pending.may_have_printed) {
		omr_events_flush();
		worker->pending.may_have_printed = false;
	}
	retire(worker, &progress);
	if (worker->pending.idle)
		publish(worker, worker->pending.queued);
	if (!ok && worker->pending.first < worker->pending.launches.count)
		return fail_in_kernel(&worker->pending.launches.at[worker->pending.first], err);
	return ok;
}

static bool has_several_to_time(const struct omr_worker *worker)
{
	return worker->profiling.origin &&
	       worker->pending.launches.count - worker->pending.first > 1;
}

bool omr_pending_launches_check(struct omr_worker *worker, bool wait, struct omr_error *err)
{
	const struct timespec pause = omr_timespec(TIMING_POLL);

	/* When profiling, poll: one long wait would time all queued launches as one. */
	while (wait && has_several_to_time(worker)) {
		if (!query_device(worker, false, err))
			return false;
		if (worker->pending.idle)
			break;
		nanosleep(&pause, NULL);
	}
	return query_device(worker, wait, err);
}
