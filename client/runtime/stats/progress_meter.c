#include "client/runtime/stats/progress_meter.h"

#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/config/env.h"
#include "core/os/stderr.h"
#include "core/util/array.h"
#include "core/util/source_location.h"
#include "core/util/units.h"

#define SHOW_AFTER (2 * OMR_SECOND)
#define REDRAW_INTERVAL (200 * OMR_MILLISECOND)
#define STILL_SENDING UINT64_MAX

/* The cursor goes back to where it was, so a line that the program has begun stays whole. */
#define ERASE "\033[K"
#define BEFORE_TEXT "\0337\033[?7l" ERASE /* saves the cursor, and turns wrapping off */
#define AFTER_TEXT "\033[?7h\0338"

void omr_progress_init(struct omr_progress_meter *meter)
{
	const char *terminal = omr_env_get("TERM");

	meter->enabled = terminal && !omr_env_equals(terminal, "dumb") && isatty(STDERR_FILENO);
}

/*
 * Returns the bytes of an upload that have left the shm but not yet arrived. A small remainder
 * counts as arrived, since it is acknowledged only later.
 */
static uint64_t in_flight_to(const struct omr_progress_meter *meter, uint32_t device)
{
	const struct omr_channel *channel = meter->channels[device];
	uint64_t end = meter->upload_ends[device];
	uint64_t written = omr_min(end, channel->out.state->written);
	uint64_t left = written - omr_min(written, channel->state->link.stats.acknowledged);

	return end == STILL_SENDING || left >= OMR_ACKNOWLEDGE_AFTER ? left : 0;
}

static uint64_t arrived(const struct omr_progress_meter *meter,
			const struct omr_progress_transfer *transfer)
{
	uint64_t bytes = transfer->moved;

	for (uint32_t i = 0; transfer == &meter->up && i < meter->device_count; i++)
		bytes -= omr_min(bytes, in_flight_to(meter, i));
	return bytes;
}

static _Atomic uint64_t *begin(struct omr_progress_meter *meter,
			       struct omr_progress_transfer *transfer, uint64_t size)
{
	if (!meter->enabled || size < OMR_MIN_BLOCK)
		return NULL;
	if (arrived(meter, transfer) >= transfer->expected) {
		transfer->began = omr_now();
		transfer->expected_before = transfer->expected;
	}
	transfer->expected += size;
	return &transfer->moved;
}

_Atomic uint64_t *omr_progress_begin_upload(struct omr_progress_meter *meter, uint32_t device,
					    uint64_t size)
{
	_Atomic uint64_t *moved = begin(meter, &meter->up, size);

	if (moved)
		meter->upload_ends[device] = STILL_SENDING;
	return moved;
}

_Atomic uint64_t *omr_progress_begin_download(struct omr_progress_meter *meter, uint64_t size)
{
	return begin(meter, &meter->down, size);
}

void omr_progress_end_upload(struct omr_progress_meter *meter, uint32_t device)
{
	if (meter->upload_ends[device] == STILL_SENDING)
		meter->upload_ends[device] = meter->channels[device]->out.state->written;
}

static struct omr_short_string time_left(uint64_t bytes, uint64_t rate)
{
	struct omr_short_string text = {""};

	if (rate)
		snprintf(text.text, sizeof(text.text), ", %s left",
			 omr_duration_text((bytes / rate + 1) * OMR_SECOND).text);
	return text;
}

/* Formats the line for a transfer. Returns false if the transfer is finished or too recent. */
static bool describe(const struct omr_progress_meter *meter,
		     const struct omr_progress_transfer *transfer, const char *verb,
		     struct omr_short_string *line)
{
	uint64_t before = transfer->expected_before, began = transfer->began;
	uint64_t elapsed = omr_now() - began;
	uint64_t done = omr_max(arrived(meter, transfer), before) - before;
	uint64_t whole = transfer->expected - before;
	uint64_t rate;

	if (done >= whole || elapsed < SHOW_AFTER)
		return false;
	rate = done * 1000 / (elapsed / OMR_MILLISECOND);
	snprintf(line->text, sizeof(line->text),
		 BEFORE_TEXT OMR_NOTICE_PREFIX "%s %s of %s at %s/s%s" AFTER_TEXT, verb,
		 omr_size_text(done).text, omr_size_text(whole).text, omr_size_text(rate).text,
		 time_left(whole - done, rate).text);
	return true;
}

/* Writes to stderr, unless the program has since redirected it or is in the background. */
static void write_to_terminal(const char *text)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	/* Avoids write(), which is a cancellation point. */
	if (foreground > 0 ? foreground == getpgrp() : isatty(STDERR_FILENO))
		syscall(SYS_write, STDERR_FILENO, text, strlen(text));
}

void omr_progress_hide(struct omr_progress_meter *meter)
{
	if (meter->shown && atomic_exchange(&meter->shown, false))
		write_to_terminal(ERASE);
}

void omr_progress_show(struct omr_progress_meter *meter)
{
	struct omr_short_string line;

	if (!meter->enabled || atomic_exchange(&meter->busy, true))
		return;
	if (omr_now() - meter->drawn_at >= REDRAW_INTERVAL) {
		meter->drawn_at = omr_now();
		if (describe(meter, &meter->up, "sent", &line) ||
		    describe(meter, &meter->down, "received", &line)) {
			write_to_terminal(line.text);
			meter->shown = true;
		} else {
			omr_progress_hide(meter);
		}
	}
	meter->busy = false;
}
