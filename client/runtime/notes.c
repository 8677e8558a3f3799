#include "client/runtime/notes.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/array.h"
#include "core/files.h"
#include "core/text.h"
#include "proto/device.pb-c.h"

/* How long a dead link can go unnoticed. */
#define LINK_CHECK (250 * OMR_MILLISECOND)

static void print(FILE *stream, int descriptor, const ProtobufCBinaryData *output,
		  enum omr_manner manner)
{
	if (manner == OMR_HASTILY) {
		omr_write_all(descriptor, output->data, output->len);
		return;
	}
	/* The two streams may be one file, and a kernel's output is not to be lost in a crash. */
	fflush(stdout);
	fwrite(output->data, 1, output->len, stream);
	fflush(stream);
}

static bool fail_as_told(const Omr__Failure *failure, struct omr_error *err)
{
	omr_error_set(err, (enum omr_cause)failure->cause, "%s", failure->text);
	snprintf(err->where, sizeof(err->where), "%s", failure->where);
	return false;
}

static bool heed(struct omr_device *device, const Omr__Note *note, enum omr_manner manner,
		 struct omr_error *err)
{
	if (note->body_case != OMR__NOTE__BODY_TIMING)
		omr_gauge_hide(device->session);
	switch (note->body_case) {
	case OMR__NOTE__BODY_STANDARD_OUTPUT:
		print(stdout, STDOUT_FILENO, &note->standard_output, manner);
		return true;
	case OMR__NOTE__BODY_STANDARD_ERROR:
		print(stderr, STDERR_FILENO, &note->standard_error, manner);
		return true;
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
		return true; /* from a later version, which knows that we may not understand */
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

static bool fail_closed(const struct omr_device *device, struct omr_error *err)
{
	return omr_fail(err, OMR_FAULT, "device %u: %s", device->number,
			device->port.channel->state->remark);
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
				       fail_closed(device, err);
			}
			if (!note || !heed(device, note, manner, err))
				return false;
			omr_port_consume(&device->port, &frame);
		}
		let_go(device);
	}
	return true;
}

/* By its first byte, which is that of the only field. */
static bool timing_is_next(const struct omr_device *device, struct omr_frame *frame)
{
	enum {
		TIMING_TAG = OMR__NOTE__BODY_TIMING << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED
	};

	return note_is_next(device, frame) && frame->size && frame->bytes[0] == TIMING_TAG;
}

bool omr_notes_take_timings(struct omr_device *device)
{
	struct omr_frame frame;
	struct omr_error err;

	while (timing_is_next(device, &frame) && !atomic_exchange(&device->reading_notes, true)) {
		while (timing_is_next(device, &frame)) {
			const Omr__Note *note = unpack(device, &frame, &err);

			if (note && note->body_case == OMR__NOTE__BODY_TIMING)
				omr_recorder_timing(device, note->timing);
			omr_port_consume(&device->port, &frame);
		}
		let_go(device);
	}
	return omr_port_peek(&device->port, &frame) && !timing_is_next(device, &frame);
}

static bool check_open(const struct omr_device *device, struct omr_error *err)
{
	struct omr_frame frame;
	bool awaited;

	if (!device->port.channel->state->closed)
		return true;
	/* Its last output comes first, if anyone will take it, and may say more of a failure. */
	awaited = device->replies_taken != device->replies_owed;
	return (omr_port_peek(&device->port, &frame) &&
		(awaited || frame.kind == OMR_FRAME_NOTE)) ||
	       fail_closed(device, err);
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

bool omr_sleep(struct omr_session *session, uint32_t seen)
{
	struct omr_pipe *pipe = &session->link.pipe;

	print_bulletins(session);
	omr_gauge_show(session);
	return omr_pipe_sleep(pipe, seen, LINK_CHECK) || !omr_pipe_relay_is_gone(pipe);
}

bool omr_notes_pause(struct omr_session *session, enum omr_manner manner, uint32_t seen,
		     struct omr_error *err)
{
	static atomic_flag replaced = ATOMIC_FLAG_INIT;

	if (!omr_notes_take(session, manner, err))
		return false;
	if (omr_sleep(session, seen))
		return true;
	/* Or the servers would keep the devices for a resumption. */
	if (manner == OMR_CALMLY && !atomic_flag_test_and_set(&replaced))
		omr_link_replace_goodbye(&session->link);
	return omr_notes_take(session, manner, err) &&
	       omr_fail(err, OMR_SYSTEM,
			"the link (" OMR_LINK_PROGRAM
			") was killed, or the program closed its socket; the session is lost");
}

bool omr_notes_pause_port(struct omr_port *port, enum omr_port_need need, uint32_t seen,
			  struct omr_error *err)
{
	struct omr_device *device = OMR_CONTAINER(port, struct omr_device, port);

	if (need == OMR_NEED_ROOM && !device->stalled_at)
		device->stalled_at = omr_wait_begins(device->session);
	return omr_notes_pause(device->session, OMR_CALMLY, seen, err);
}
