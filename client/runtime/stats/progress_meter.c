#include "client/runtime/stats/progress_meter.h"

#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "client/runtime/session/session.h"
#include "core/config/env.h"
#include "core/util/array.h"
#include "core/util/units.h"

#define PATIENCE (2 * OMR_SECOND)
#define REDRAW (200 * OMR_MILLISECOND)
#define STILL_SENDING UINT64_MAX

/* The cursor goes back to where it was, so a line that the program has begun stays whole. */
#define ERASE "\033[K"
#define BEFORE_TEXT "\0337\033[?7l" ERASE /* saves the cursor, and turns wrapping off */
#define AFTER_TEXT "\033[?7h\0338"

void omr_progress_init(struct omr_progress_meter *gauge)
{
	const char *terminal = omr_env_get("TERM");

	gauge->enabled = terminal && !omr_env_equals(terminal, "dumb") && isatty(STDERR_FILENO);
}

/* An upload has left the pipe long before it arrives. Its last part is acknowledged only later. */
static uint64_t in_flight_to(const struct omr_client_device *device)
{
	const struct omr_channel *channel = device->port.channel;
	uint64_t end = device->upload_end, written = omr_min(end, channel->out.state->written);
	uint64_t left = written - omr_min(written, channel->state->link_stats.acknowledged);

	return end == STILL_SENDING || left >= OMR_ACKNOWLEDGE_AFTER ? left : 0;
}

static uint64_t arrived(const struct omr_client_session *session,
			const struct omr_progress_transfer *flow)
{
	uint64_t bytes = flow->moved;

	for (uint32_t i = 0; flow == &session->gauge.up && i < session->device_count; i++)
		bytes -= omr_min(bytes, in_flight_to(&session->devices[i]));
	return bytes;
}

static _Atomic uint64_t *begin(struct omr_client_session *session,
			       struct omr_progress_transfer *flow, uint64_t size)
{
	if (!session->gauge.enabled || size < OMR_MIN_BLOCK)
		return NULL;
	if (arrived(session, flow) >= flow->due) {
		flow->began = omr_now();
		flow->due_before = flow->due;
	}
	flow->due += size;
	return &flow->moved;
}

_Atomic uint64_t *omr_progress_begin_upload(struct omr_client_device *device, uint64_t size)
{
	_Atomic uint64_t *moved = begin(device->session, &device->session->gauge.up, size);

	if (moved)
		device->upload_end = STILL_SENDING;
	return moved;
}

_Atomic uint64_t *omr_progress_begin_download(struct omr_client_device *device, uint64_t size)
{
	return begin(device->session, &device->session->gauge.down, size);
}

void omr_progress_end_upload(struct omr_client_device *device)
{
	if (device->upload_end == STILL_SENDING)
		device->upload_end = device->port.channel->out.state->written;
}

static struct omr_short_string time_left(uint64_t bytes, uint64_t rate)
{
	struct omr_short_string phrase = {""};

	if (rate)
		snprintf(phrase.text, sizeof(phrase.text), ", %s left",
			 omr_duration_text((bytes / rate + 1) * OMR_SECOND).text);
	return phrase;
}

/* Returns false if there is nothing to tell. */
static bool describe(const struct omr_client_session *session,
		     const struct omr_progress_transfer *flow, const char *verb,
		     struct omr_short_string *line)
{
	uint64_t before = flow->due_before, began = flow->began, elapsed = omr_now() - began;
	uint64_t done = omr_max(arrived(session, flow), before) - before,
		 whole = flow->due - before;
	uint64_t rate;

	if (done >= whole || elapsed < PATIENCE)
		return false;
	rate = done * 1000 / (elapsed / OMR_MILLISECOND);
	snprintf(line->text, sizeof(line->text),
		 BEFORE_TEXT "omp-remote: %s %s of %s at %s/s%s" AFTER_TEXT, verb,
		 omr_size_text(done).text, omr_size_text(whole).text, omr_size_text(rate).text,
		 time_left(whole - done, rate).text);
	return true;
}

/* The program may since have redirected the stream, or been sent to the background. */
static void put(const char *text)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	/* Not write(), which is a cancellation point. */
	if (foreground > 0 ? foreground == getpgrp() : isatty(STDERR_FILENO))
		syscall(SYS_write, STDERR_FILENO, text, strlen(text));
}

static void erase(struct omr_progress_meter *gauge)
{
	if (atomic_exchange(&gauge->shown, false))
		put(ERASE);
}

void omr_progress_show(struct omr_client_session *session)
{
	struct omr_progress_meter *gauge = &session->gauge;
	struct omr_short_string line;

	if (!gauge->enabled || atomic_exchange(&gauge->busy, true))
		return;
	if (omr_now() - gauge->drawn_at >= REDRAW) {
		gauge->drawn_at = omr_now();
		if (describe(session, &gauge->up, "sent", &line) ||
		    describe(session, &gauge->down, "received", &line)) {
			put(line.text);
			gauge->shown = true;
		} else {
			erase(gauge);
		}
	}
	gauge->busy = false;
}

void omr_progress_hide(struct omr_client_session *session)
{
	if (session->gauge.shown)
		erase(&session->gauge);
}
