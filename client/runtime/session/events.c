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
		  enum omr_manner manner)
{
	if (manner == OMR_HASTILY) {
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

static bool is_awaited(const struct omr_device *device)
{
	return device->replies_taken != device->replies_owed;
}

/* Prints the note if it is a kernel's output. Returns false if it must be left for now. */
static bool take_output(struct omr_device *device, const Omr__Note *note, enum omr_manner manner)
{
	bool is_error = note->body_case == OMR__NOTE__BODY_STANDARD_ERROR;

	if (!is_error && note->body_case != OMR__NOTE__BODY_STANDARD_OUTPUT)
		return true;
	if (manner == OMR_IN_PASSING && is_awaited(device))
		return false;
	omr_gauge_hide(device->session);
	return is_error ? print(stderr, STDERR_FILENO, &note->standard_error, manner)
			: print(stdout, STDOUT_FILENO, &note->standard_output, manner);
}

static bool fail_as_told(const Omr__Failure *failure, struct omr_error *err)
{
	omr_error_set(err, (enum omr_cause)failure->cause, "%s", failure->text);
	snprintf(err->where, sizeof(err->where), "%s", failure->where);
	return false;
}

static bool heed(struct omr_device *device, const Omr__Note *note, struct omr_error *err)
{
	if (note->body_case != OMR__NOTE__BODY_TIMING)
		omr_gauge_hide(device->session);
	switch (note->body_case) {
	case OMR__NOTE__BODY_NOTICE:
		omr_say("omp-remote: ", note->notice);
		return true;
	case OMR__NOTE__BODY_INFO:
		omr_say("", note->info);
		return true;
	case OMR__NOTE__BODY_TIMING:
		omr_recorder_timing(device, note->timing);
		return true;
	case OMR__NOTE__BODY_FAILURE:
		return fail_as_told(note->failure, err);
	default:
		return true;
	}
}

/* Half of a copy between devices: the other device's failure is on its way, and says why. */
static bool is_abandonment(const Omr__Note *note)
{
	return note->body_case == OMR__NOTE__BODY_FAILURE &&
	       note->failure->cause == OMR__FAILURE__CAUSE__ABANDONED;
}

static bool note_is_next(const struct omr_device *device, struct omr_frame *frame)
{
	return omr_port_peek(&device->port, frame) && frame->kind == OMR_FRAME_NOTE;
}

static const Omr__Note *unpack(struct omr_device *device, const struct omr_frame *frame,
			       struct omr_error *err)
{
	return omr_arena_unpack(&device->note_arena, &omr__note__descriptor, frame->bytes,
				frame->size, err);
}

static void let_go(struct omr_device *device)
{
	device->reading_notes = false;
	omr_pipe_wake_end(&device->session->link.pipe);
}

/* The pause keeps this thread from spinning, since letting go ends its own next sleep. */
static void leave_for_now(struct omr_device *device)
{
	struct timespec pause = omr_timespec(OUTPUT_RETRY);

	let_go(device);
	syscall(SYS_nanosleep, &pause, NULL);
}

bool omr_notes_fail_closed(const struct omr_device *device, struct omr_error *err)
{
	omr_error_set(err, OMR_FAULT, "device %u: %s", device->number,
		      device->port.channel->state->remark);
	err->from_device = true;
	return false;
}

static bool take_from(struct omr_device *device, enum omr_manner manner, struct omr_error *err)
{
	struct omr_frame frame;

	/* Looks again after letting go: a note that came just then was left to this thread. */
	while (note_is_next(device, &frame) && !atomic_exchange(&device->reading_notes, true)) {
		while (note_is_next(device, &frame)) {
			const Omr__Note *note = unpack(device, &frame, err);

			/* A failure stays in the way, so that no thread takes a later reply. */
			if (note && is_abandonment(note)) {
				device->reading_notes = false;
				return !device->port.channel->state->closed ||
				       omr_notes_fail_closed(device, err);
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
			omr_port_consume(&device->port, &frame);
		}
		let_go(device);
	}
	return true;
}

bool omr_notes_pending(const struct omr_device *device)
{
	struct omr_frame frame;

	return note_is_next(device, &frame);
}

/* Losing a device is a failure only while it owes the program a reply, or a kernel's outcome. */
static bool check_open(const struct omr_device *device, struct omr_error *err)
{
	struct omr_frame frame;
	bool awaited;

	if (!device->port.channel->state->closed)
		return true;
	/* Its last output comes first, if anyone will take it, and may say more of a failure. */
	awaited = is_awaited(device);
	if (omr_port_peek(&device->port, &frame) && (awaited || frame.kind == OMR_FRAME_NOTE))
		return true;
	return (!awaited && device->returned.with_outcome <= omr_device_finished(device)) ||
	       omr_notes_fail_closed(device, err);
}

static void print_bulletins(struct omr_session *session)
{
	struct omr_bulletins *board = &session->link.pipe.channels->state->bulletins;

	if (board->printed == board->posted)
		return;
	omr_gauge_hide(session);
	omr_bulletins_print(board);
}

bool omr_notes_take(struct omr_session *session, enum omr_manner manner, struct omr_error *err)
{
	struct omr_device *device;

	if (session->stage == OMR_ENDED)
		return omr_fail(err, OMR_UNSUPPORTED,
				"the program offloaded after its last exit handler");
	print_bulletins(session);
	for (uint64_t left = session->open_devices; (device = omr_session_next(session, &left));)
		if (!take_from(device, manner, err) || !check_open(device, err)) {
			err->from_device = true;
			return false;
		}
	return true;
}

/* Closes the channels, as the link would have if it had ended by itself. */
static void close_channels(struct omr_session *session, enum omr_manner manner)
{
	if (atomic_exchange(&session->link_is_gone, true))
		return;
	/* Or the servers would keep the devices for a resumption. */
	if (manner != OMR_HASTILY)
		omr_link_replace_goodbye(&session->link);
	for (uint32_t i = 0; i < session->device_count; i++) {
		struct omr_channel_state *state = session->devices[i].port.channel->state;

		if (!state->closed)
			strcpy(state->remark, LINK_IS_GONE);
		state->closed = true;
	}
}

bool omr_notes_pause(struct omr_session *session, enum omr_manner manner, uint32_t seen,
		     struct omr_error *err)
{
	struct omr_pipe *pipe = &session->link.pipe;

	if (!omr_notes_take(session, manner, err))
		return false;
	omr_gauge_show(session);
	if (!omr_pipe_sleep(pipe, seen, LINK_CHECK) && omr_pipe_relay_is_gone(pipe))
		close_channels(session, manner);
	return true;
}

bool omr_notes_pause_port(struct omr_port *port, enum omr_port_need need, uint32_t seen,
			  struct omr_error *err)
{
	struct omr_device *device = OMR_CONTAINER(port, struct omr_device, port);

	if (need == OMR_NEED_ROOM && port->channel->state->closed && !omr_notes_pending(device))
		return omr_notes_fail_closed(device, err);
	if (need == OMR_NEED_ROOM && !device->stalled_at)
		device->stalled_at = omr_wait_begins(device->session);
	return omr_notes_pause(device->session, OMR_CALMLY, seen, err);
}
