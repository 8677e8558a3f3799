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

static bool heed(const Omr__Note *note, enum omr_manner manner, struct omr_error *err)
{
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

static bool take_from(struct omr_device *device, enum omr_manner manner, struct omr_error *err)
{
	struct omr_frame frame;

	/* Looks again after letting go: a note that came just then was left to this thread. */
	while (note_is_next(device, &frame) && !atomic_exchange(&device->reading_notes, true)) {
		while (note_is_next(device, &frame)) {
			const Omr__Note *note =
				omr_arena_unpack(&device->note_arena, &omr__note__descriptor,
						 frame.bytes, frame.size, err);

			/* A failure stays in the way, so that no thread takes a later reply. */
			if (note && is_abandonment(note))
				return true;
			if (!note || !heed(note, manner, err))
				return false;
			omr_port_consume(&device->port, &frame);
		}
		device->reading_notes = false;
		omr_pipe_wake_end(&device->session->link.pipe);
	}
	return true;
}

static bool check_open(const struct omr_device *device, struct omr_error *err)
{
	const struct omr_channel_state *state = device->port.channel->state;
	struct omr_frame frame;

	/* Its last output comes first, and may be a failure that says more. */
	if (!state->closed || omr_port_peek(&device->port, &frame))
		return true;
	return omr_fail(err, OMR_FAULT, "device %u: %s", device->number, state->remark);
}

bool omr_notes_take(struct omr_session *session, enum omr_manner manner, struct omr_error *err)
{
	struct omr_device *device;

	if (session->stage == OMR_ENDED)
		return omr_fail(err, OMR_UNSUPPORTED,
				"the program offloaded after its last exit handler");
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

	return omr_pipe_sleep(pipe, seen, LINK_CHECK) || !omr_pipe_relay_is_gone(pipe);
}

bool omr_notes_pause(struct omr_session *session, enum omr_manner manner, uint32_t seen,
		     struct omr_error *err)
{
	if (!omr_notes_take(session, manner, err))
		return false;
	if (omr_sleep(session, seen))
		return true;
	return omr_notes_take(session, manner, err) &&
	       omr_fail(err, OMR_SYSTEM,
			"the link (" OMR_LINK_PROGRAM
			") was killed, or the program closed its socket; the session is lost");
}

bool omr_notes_pause_port(struct omr_port *port, enum omr_port_need need, uint32_t seen,
			  struct omr_error *err)
{
	(void)need;
	return omr_notes_pause(OMR_CONTAINER(port, struct omr_device, port)->session, OMR_CALMLY,
			       seen, err);
}
