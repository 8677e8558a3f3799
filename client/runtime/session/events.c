#include "client/runtime/session/events.h"

#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "client/runtime/debug/call_site.h"
#include "client/runtime/debug/crash_report.h"
#include "client/runtime/debug/debugger.h"
#include "client/runtime/session/registry.h"
#include "core/os/file.h"
#include "core/os/stderr.h"
#include "core/util/array.h"
#include "proto/device.pb-c.h"

#define OUTPUT_RETRY_DELAY (200 * OMR_MICROSECOND)

/*
 * Prints a kernel's output. Returns false, having printed nothing, if another thread has locked the
 * stream. That thread may be waiting for this device, and could not read its events while this
 * thread waited for the lock.
 */
static bool print(FILE *stream, int descriptor, const ProtobufCBinaryData *output,
		  enum omr_output_mode mode)
{
	if (mode == OMR_OUTPUT_SIGNAL_SAFE) {
		omr_write_all(descriptor, output->data, output->len);
		return true;
	}
	if (ftrylockfile(stream))
		return false;
	/* The two streams may be one file, and a kernel's output is not to be lost in a crash. */
	if (ftrylockfile(stdout) == 0) {
		fflush(stdout);
		funlockfile(stdout);
	}
	fwrite(output->data, 1, output->len, stream);
	fflush(stream);
	funlockfile(stream);
	return true;
}

static bool is_awaited(const struct omr_client_device *device)
{
	return device->replies_read != device->replies_owed;
}

/* Prints the event if it is a kernel's output. Returns false if it must be left for later. */
static bool print_output(struct omr_client_device *device, const Omr__Event *event,
			 enum omr_output_mode mode)
{
	bool is_error = event->body_case == OMR__EVENT__BODY_STANDARD_ERROR;

	if (!is_error && event->body_case != OMR__EVENT__BODY_STANDARD_OUTPUT)
		return true;
	if (mode == OMR_OUTPUT_UNLESS_AWAITED && is_awaited(device))
		return false;
	omr_progress_hide(&device->session->stats.progress);
	device->session->stats.output++;
	return is_error ? print(stderr, STDERR_FILENO, &event->standard_error, mode)
			: print(stdout, STDOUT_FILENO, &event->standard_output, mode);
}

static bool fail_as_reported(const Omr__Failure *failure, struct omr_error *err)
{
	omr_error_set(err, (enum omr_cause)failure->cause, "%s", failure->text);
	snprintf(err->where, sizeof(err->where), "%s", failure->where);
	return false;
}

static const struct omr_image_identity *find_image(uint32_t id, const void *context)
{
	const struct omr_client_device *device = context;
	const struct omr_binary *binary;

	/* A binary stays until its devices have answered its unloading, which a crashed one never
	 * does. */
	omr_session_lock();
	binary = omr_registry_find(id);
	omr_session_unlock();
	return binary ? omr_binary_image_for(binary, device->description->architecture) : NULL;
}

static void print_line(const char *prefix, const char *line)
{
	struct omr_text text = omr_text_format("%s", line);

	omr_call_site_resolve(text.text, sizeof(text.text));
	omr_print_stderr(prefix, text.text);
}

static bool handle_event(struct omr_client_device *device, const Omr__Event *event,
			 struct omr_error *err)
{
	if (event->body_case != OMR__EVENT__BODY_TIMING)
		omr_progress_hide(&device->session->stats.progress);
	switch (event->body_case) {
	case OMR__EVENT__BODY_NOTICE:
		print_line(OMR_NOTICE_PREFIX, event->notice);
		return true;
	case OMR__EVENT__BODY_INFO:
		print_line("", event->info);
		return true;
	case OMR__EVENT__BODY_TIMING:
		omr_stats_timing(&device->session->stats, device->number, event->timing);
		if (event->timing->kind == OMR__TIMING__KIND__KERNELS)
			omr_kernel_times_post(&device->estimate.times, event->timing);
		return true;
	case OMR__EVENT__BODY_CRASH:
		device->crash = omr_crash_report(event->crash, find_image, device);
		return true;
	case OMR__EVENT__BODY_DEBUGGEE:
		omr_debugger_attach(device->number, event->debuggee);
		return true;
	case OMR__EVENT__BODY_FAILURE:
		return fail_as_reported(event->failure, err);
	default:
		return true;
	}
}

/* Returns true if a peer copy was abandoned. The other device's failure will arrive and say why. */
static bool is_abandoned_copy(const Omr__Event *event)
{
	return event->body_case == OMR__EVENT__BODY_FAILURE &&
	       event->failure->cause == OMR__FAILURE__CAUSE__ABANDONED;
}

static bool peek_event(const struct omr_client_device *device, struct omr_frame *frame)
{
	return omr_framer_peek(&device->framer, frame) && frame->kind == OMR_FRAME_EVENT;
}

static void stop_reading(struct omr_client_device *device)
{
	device->reading_events = false;
	omr_shm_wake_app(&device->session->link.shm);
}

/* Stops reading, then sleeps to avoid spinning: the wake-up also ends this thread's next sleep. */
static void stop_reading_and_sleep(struct omr_client_device *device)
{
	struct timespec delay = omr_timespec(OUTPUT_RETRY_DELAY);

	stop_reading(device);
	syscall(SYS_nanosleep, &delay, NULL);
}

bool omr_events_fail_closed(const struct omr_client_device *device, struct omr_error *err)
{
	omr_error_set(err, OMR_ERR_FAULT, "device %u: %s%s", device->number,
		      device->framer.channel->state->link.close_reason, device->crash.text);
	err->from_device = true;
	return false;
}

static bool handle_device_events(struct omr_client_device *device, enum omr_output_mode mode,
				 struct omr_error *err)
{
	struct omr_frame frame;

	/* Checks again after stop_reading(): other threads leave a new event to the reader. */
	while (peek_event(device, &frame) && !atomic_exchange(&device->reading_events, true)) {
		while (peek_event(device, &frame)) {
			const Omr__Event *event =
				omr_arena_unpack(&device->event_arena, &omr__event__descriptor,
						 frame.bytes, frame.size, err);

			/* The failure stays unconsumed, so that no thread reads a later reply. */
			if (event && is_abandoned_copy(event)) {
				device->reading_events = false;
				return !device->framer.channel->state->closed ||
				       omr_events_fail_closed(device, err);
			}
			if (event && !print_output(device, event, mode)) {
				stop_reading_and_sleep(device);
				return true;
			}
			/* A failure stays unconsumed, as another thread's exit must see it too. */
			if (!event || !handle_event(device, event, err)) {
				stop_reading(device);
				return false;
			}
			omr_framer_consume(&device->framer, &frame);
		}
		stop_reading(device);
	}
	return true;
}

bool omr_events_pending(const struct omr_client_device *device)
{
	struct omr_frame frame;

	return peek_event(device, &frame);
}

/* Fails if the device is lost while it owes the program a reply or a kernel's outcome. */
static bool check_open(const struct omr_client_device *device, struct omr_error *err)
{
	struct omr_frame frame;
	bool awaited;

	if (!device->framer.channel->state->closed)
		return true;
	/* Remaining frames come first, if anyone will read them; they may explain a failure. */
	awaited = is_awaited(device);
	if (omr_framer_peek(&device->framer, &frame) && (awaited || frame.kind == OMR_FRAME_EVENT))
		return true;
	return (!awaited && device->returned.with_outcome <= omr_session_last_finished(device)) ||
	       omr_events_fail_closed(device, err);
}

static void print_notices(struct omr_client_session *session)
{
	struct omr_notices *notices = &session->link.shm.channels->state->link.notices;

	if (notices->printed == notices->posted)
		return;
	omr_progress_hide(&session->stats.progress);
	omr_notices_print(notices);
}

bool omr_events_handle(struct omr_client_session *session, enum omr_output_mode mode,
		       struct omr_error *err)
{
	struct omr_client_device *device;

	if (session->stage == OMR_STAGE_ENDED)
		return omr_fail(err, OMR_ERR_UNSUPPORTED,
				"the program offloaded after its last exit handler");
	print_notices(session);
	for (uint64_t left = session->open_devices; (device = omr_session_next(session, &left));)
		if (!handle_device_events(device, mode, err) || !check_open(device, err)) {
			err->from_device = true;
			return false;
		}
	return true;
}
