#include "server/worker/session/kernel_timeout.h"

#include <stdio.h>

static struct {
	struct omr_worker *worker;
	const struct omr_backend *backend;
	uint64_t launched, finished, serial;
	bool in_call; /* a backend call may be running the code that the activity describes */
} timer;

/* Publishes the oldest unfinished launch or call, if any, under a new serial number. */
static void restart(void)
{
	const struct omr_worker *worker = timer.worker;
	struct omr_channel_state *state = worker->framer.channel->state;
	struct omr_running_kernel *shown = &state->worker.running_kernel;
	size_t oldest = worker->pending.first + (timer.finished - worker->pending.finished);

	shown->kernel_serial = 0;
	if (timer.finished < timer.launched && oldest < worker->pending.launches.count) {
		const struct omr_pending_launch *launch = &worker->pending.launches.at[oldest];

		snprintf(shown->activity, sizeof(shown->activity), "kernel %.500s\n%s",
			 launch->kernel, launch->location ? launch->location : "");
	} else if (timer.in_call) {
		snprintf(shown->activity, sizeof(shown->activity), "%s", state->worker.activity);
	} else {
		return;
	}
	shown->kernel_serial = ++timer.serial;
}

static void advance(uint64_t launches)
{
	if (launches > timer.finished) {
		timer.finished = launches;
		restart();
	}
}

static void set_in_call(bool in_call)
{
	timer.in_call = in_call;
	if (timer.finished >= timer.launched)
		restart();
}

static bool timed_load(struct omr_backend_image *image, struct omr_error *err)
{
	bool ok;

	set_in_call(true);
	ok = timer.backend->load(image, err);
	set_in_call(false);
	return ok;
}

static bool timed_unload(struct omr_module *module, struct omr_error *err)
{
	bool ok;

	set_in_call(true);
	ok = timer.backend->unload(module, err);
	set_in_call(false);
	return ok;
}

static bool timed_launch(const struct omr_launch *launch, struct omr_error *err)
{
	bool ok;

	set_in_call(true);
	ok = timer.backend->launch(launch, err);
	timer.launched += ok;
	set_in_call(false);
	return ok;
}

static bool timed_progress(bool wait, struct omr_progress *progress, struct omr_error *err)
{
	bool ok = timer.backend->progress(wait, progress, err);

	advance(progress->launches);
	return ok;
}

void omr_kernel_timeout_attach(struct omr_worker *worker)
{
	static struct omr_backend timed;

	timed = *worker->backend;
	timed.load = timed_load;
	timed.unload = timed_unload;
	timed.launch = timed_launch;
	timed.progress = timed_progress;
	timer = (__typeof__(timer)){.worker = worker, .backend = worker->backend};
	worker->backend = &timed;
	worker->settings.advance = advance;
}
