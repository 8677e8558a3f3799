#include "client/runtime/session/events.h"

#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/stderr.h"
#include "core/util/array.h"
#include "proto/device.pb-c.h"

/* How long a dead link can go unnoticed. */
#define LINK_CHECK (250 * OMR_MILLISECOND)
#define OUTPUT_RETRY (200 * OMR_MICROSECOND)
#define LINK_IS_GONE                  \
	"the link (" OMR_LINK_PROGRAM \
	") was killed, or the program closed its socket; the session is lost"

/*
 * Returns false, having printed nothing, if another thread has locked the stream. That thread may
 * be waiting for this device, and could not take its notes while this one waited for the lock.
 */
static bool print(FILE *stream, int descriptor, const ProtobufCBinaryData *output,
		  enum omr_output_mode manner)
{
	if (manner == OMR_OUTPUT_SIGNAL_SAFE) {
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
	return device->replies_taken != device->replies_owed;
}

/* Prints the note if it is a kernel's output. Returns false if it must be left for now. */
static bool take_output(struct omr_client_device *device, const Omr__Event *note,
			enum omr_output_mode manner)
{
	bool is_error = note->body_case == OMR__EVENT__BODY_STANDARD_ERROR;

	if (!is_error && note->body_case != OMR__EVENT__BODY_STANDARD_OUTPUT)
		return true;
	if (manner == OMR_OUTPUT_UNLESS_AWAITED && is_awaited(device))
		return false;
	omr_progress_hide(device->session);
	return is_error ? print(stderr, STDERR_FILENO, &note->standard_error, manner)
			: print(stdout, STDOUT_FILENO, &note->standard_output, manner);
}

static bool fail_as_told(const Omr__Failure *failure, struct omr_error *err)
{
	omr_error_set(err, (enum omr_cause)failure->cause, "%s", failure->text);
	snprintf(err->where, sizeof(err->where), "%s", failure->where);
	return false;
}

static bool heed(struct omr_client_device *device, const Omr__Event *note, struct omr_error *err)
{
	if (note->body_case != OMR__EVENT__BODY_TIMING)
		omr_progress_hide(device->session);
	switch (note->body_case) {
	case OMR__EVENT__BODY_NOTICE:
		omr_print_stderr("omp-remote: ", note->notice);
		return true;
	case OMR__EVENT__BODY_INFO:
		omr_print_stderr("", note->info);
		return true;
	case OMR__EVENT__BODY_TIMING:
		omr_reporter_send_timing(device, note->timing);
		return true;
	case OMR__EVENT__BODY_FAILURE:
		return fail_as_told(note->failure, err);
	default:
		return true;
	}
}

/* Half of a copy between devices: the other device's failure is on its way, and says why. */
static bool is_abandonment(const Omr__Event *note)
{
	return note->body_case == OMR__EVENT__BODY_FAILURE &&
	       note->failure->cause == OMR__FAILURE__CAUSE__ABANDONED;
}

static bool note_is_next(const struct omr_client_device *device, struct omr_frame *frame)
{
	return omr_framer_peek(&device->port, frame) && frame->kind == OMR_FRAME_EVENT;
}

static const Omr__Event *unpack(struct omr_client_device *device, const struct omr_frame *frame,
				struct omr_error *err)
{
	return omr_arena_unpack(&device->note_arena, &omr__event__descriptor, frame->bytes,
				frame->size, err);
}

static void let_go(struct omr_client_device *device)
{
	device->reading_notes = false;
	omr_shm_wake_app(&device->session->link.shm);
}

/* The pause keeps this thread from spinning, since letting go ends its own next sleep. */
static void leave_for_now(struct omr_client_device *device)
{
	struct timespec pause = omr_timespec(OUTPUT_RETRY);

	let_go(device);
	syscall(SYS_nanosleep, &pause, NULL);
}

bool omr_events_fail_closed(const struct omr_client_device *device, struct omr_error *err)
{
	omr_error_set(err, OMR_ERR_FAULT, "device %u: %s", device->number,
		      device->port.channel->state->activity);
	err->from_device = true;
	return false;
}

static bool take_from(struct omr_client_device *device, enum omr_output_mode manner,
		      struct omr_error *err)
{
	struct omr_frame frame;

	/* Looks again after letting go: a note that came just then was left to this thread. */
	while (note_is_next(device, &frame) && !atomic_exchange(&device->reading_notes, true)) {
		while (note_is_next(device, &frame)) {
			const Omr__Event *note = unpack(device, &frame, err);

			/* A failure stays in the way, so that no thread takes a later reply. */
			if (note && is_abandonment(note)) {
				device->reading_notes = false;
				return !device->port.channel->state->closed ||
				       omr_events_fail_closed(device, err);
			}
			if (note && !take_output(device, note, manner)) {
				leave_for_now(device);
				return true;
			}
			/* This thread may be overtaken by another's exit, which must see it too. */
			if (!note || !heed(device, note, err)) {
				let_go(device);
				return false;
			}
			omr_framer_consume(&device->port, &frame);
		}
		let_go(device);
	}
	return true;
}

bool omr_events_pending(const struct omr_client_device *device)
{
	struct omr_frame frame;

	return note_is_next(device, &frame);
}

/* Losing a device is a failure only while it owes the program a reply, or a kernel's outcome. */
static bool check_open(const struct omr_client_device *device, struct omr_error *err)
{
	struct omr_frame frame;
	bool awaited;

	if (!device->port.channel->state->closed)
		return true;
	/* Its last output comes first, if anyone will take it, and may say more of a failure. */
	awaited = is_awaited(device);
	if (omr_framer_peek(&device->port, &frame) && (awaited || frame.kind == OMR_FRAME_EVENT))
		return true;
	return (!awaited && device->returned.with_outcome <= omr_session_last_finished(device)) ||
	       omr_events_fail_closed(device, err);
}

static void print_bulletins(struct omr_client_session *session)
{
	struct omr_notices *board = &session->link.shm.channels->state->notices;

	if (board->printed == board->posted)
		return;
	omr_progress_hide(session);
	omr_notices_print(board);
}

bool omr_events_handle(struct omr_client_session *session, enum omr_output_mode manner,
		       struct omr_error *err)
{
	struct omr_client_device *device;

	if (session->stage == OMR_STAGE_ENDED)
		return omr_fail(err, OMR_ERR_UNSUPPORTED,
				"the program offloaded after its last exit handler");
	print_bulletins(session);
	for (uint64_t left = session->open_devices;
	     (device = omr_session_next_device(session, &left));)
		if (!take_from(device, manner, err) || !check_open(device, err)) {
			err->from_device = true;
			return false;
		}
	return true;
}

/* Closes the channels, as the link would have if it had ended by itself. */
static void close_channels(struct omr_client_session *session, enum omr_output_mode manner)
{
	if (atomic_exchange(&session->link_is_gone, true))
		return;
	/* Or the servers would keep the devices for a resumption. */
	if (manner != OMR_OUTPUT_SIGNAL_SAFE)
		omr_link_send_goodbye(&session->link);
	for (uint32_t i = 0; i < session->device_count; i++) {
		struct omr_channel_state *state = session->devices[i].port.channel->state;

		if (!state->closed)
			strcpy(state->activity, LINK_IS_GONE);
		state->closed = true;
	}
}

bool omr_wait_sleep(struct omr_client_session *session, enum omr_output_mode manner, uint32_t seen,
		    struct omr_error *err)
{
	struct omr_shm *shm = &session->link.shm;

	if (!omr_events_handle(session, manner, err))
		return false;
	omr_progress_show(session);
	if (!omr_shm_sleep(shm, seen, LINK_CHECK) && omr_shm_relay_is_gone(shm))
		close_channels(session, manner);
	return true;
}

bool omr_wait_for_framer(struct omr_framer *port, enum omr_framer_need need, uint32_t seen,
			 struct omr_error *err)
{
	struct omr_client_device *device = OMR_CONTAINER(port, struct omr_client_device, port);

	if (need == OMR_FRAMER_NEED_ROOM && port->channel->state->closed &&
	    !omr_events_pending(device))
		return omr_events_fail_closed(device, err);
	if (need == OMR_FRAMER_NEED_ROOM && !device->stalled_at)
		device->stalled_at = omr_wait_begin(device->session);
	return omr_wait_sleep(device->session, OMR_OUTPUT_STDIO, seen, err);
}
