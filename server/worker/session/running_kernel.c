#include "server/worker/session/running_kernel.h"

#include <stdio.h>

static const struct omr_worker *timed; /* NULL without --kernel-timeout */
static uint64_t finished, serial;

/* Returns NULL if there is none. During a backend's call, `finished` may be ahead of `pending`. */
static const struct omr_pending_launch *oldest_unfinished_launch(void)
{
	size_t oldest = timed->pending.first + (finished - timed->pending.finished);

	return oldest < timed->pending.launches.count ? &timed->pending.launches.at[oldest] : NULL;
}

/* Publishes the oldest unfinished launch, or else any activity, under a new serial number. */
static void restart(void)
{
	const struct omr_pending_launch *launch = oldest_unfinished_launch();
	struct omr_channel_state *state = timed->framer.channel->state;
	struct omr_running_kernel *shown = &state->worker.running_kernel;

	shown->kernel_serial = 0;
	if (launch)
		snprintf(shown->activity, sizeof(shown->activity), "kernel %.500s\n%s",
			 launch->kernel, launch->location ? launch->location : "");
	else if (state->worker.activity[0])
		snprintf(shown->activity, sizeof(shown->activity), "%s", state->worker.activity);
	else
		return;
	shown->kernel_serial = ++serial;
}

void omr_running_kernel_start(const struct omr_worker *worker)
{
	timed = worker->limits.kernel_nanoseconds ? worker : NULL;
	finished = 0;
}

void omr_running_kernel_advance(uint64_t launches)
{
	if (timed && launches > finished) {
		finished = launches;
		restart();
	}
}

void omr_running_kernel_activity_changed(void)
{
	if (timed && !oldest_unfinished_launch())
		restart();
}
