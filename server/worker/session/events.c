#include "server/worker/session/events.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/util/array.h"
#include "proto/device.pb-c.h"

enum {
	PIECE = 16 << 10,
	REMEMBERED = 4096,
};

struct stream {
	int descriptor;
	Omr__Event__BodyCase kind;
	off_t sent; /* of the descriptor's file */
};

static struct stream streams[] = {
	{STDOUT_FILENO, OMR__EVENT__BODY_STANDARD_OUTPUT, 0},
	{STDERR_FILENO, OMR__EVENT__BODY_STANDARD_ERROR, 0},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct omr_framer *client;
static uint64_t file_limit;
static char latest[REMEMBERED];

static void send_note(const Omr__Event *note)
{
	struct omr_error ignored; /* the session has ended, which the request loop will see */

	if (client && omr_framer_send_message(client, OMR_FRAME_EVENT, &note->base, &ignored))
		omr_shm_wake_relay(client->channel->shm, false);
}

static void remember(const char *bytes, size_t size)
{
	size_t kept = omr_min(size, REMEMBERED);

	memmove(latest, latest + kept, REMEMBERED - kept);
	memcpy(latest + REMEMBERED - kept, bytes + size - kept, kept);
}

static void send_output(const struct stream *stream, const char *bytes, size_t size)
{
	Omr__Event note = OMR__EVENT__INIT;

	remember(bytes, size);
	note.body_case = stream->kind;
	for (size_t done = 0; done < size; done += PIECE) {
		/* The two streams' fields share a union. */
		note.standard_output.data = (uint8_t *)bytes + done;
		note.standard_output.len = omr_min(size - done, PIECE);
		send_note(&note);
	}
}

static void send_descriptors(void)
{
	static char piece[PIECE];

	for (struct stream *stream = streams; stream < streams + OMR_LENGTH(streams); stream++)
		for (ssize_t got; (got = pread(stream->descriptor, piece, PIECE, stream->sent)) > 0;
		     stream->sent += got) {
			/* The warden would, had it looked in time. It explains why. */
			if (file_limit && (uint64_t)(stream->sent + got) > file_limit)
				raise(SIGKILL);
			send_output(stream, piece, (size_t)got);
		}
}

static ssize_t write_stream(void *stream, const char *bytes, size_t size)
{
	pthread_mutex_lock(&lock);
	send_descriptors();
	send_output(stream, bytes, size);
	pthread_mutex_unlock(&lock);
	return (ssize_t)size;
}

static bool replace(FILE **standard, struct stream *stream, struct omr_error *err)
{
	FILE *file = fopencookie(stream, "w", (cookie_io_functions_t){.write = write_stream});

	if (!file)
		return omr_fail_errno(err, "cannot capture kernels' output");
	/* Unbuffered, so that the two streams keep their order and a crash loses nothing. */
	setvbuf(file, NULL, _IONBF, 0);
	*standard = file;
	return true;
}

bool omr_events_start(struct omr_framer *framer, uint64_t limit, struct omr_error *err)
{
	client = framer;
	file_limit = limit;
	return replace(&stdout, &streams[0], err) && replace(&stderr, &streams[1], err);
}

void omr_events_stop(void)
{
	pthread_mutex_lock(&lock);
	client = NULL;
	pthread_mutex_unlock(&lock);
}

void omr_events_flush(void)
{
	/* A kernel or a driver may have turned buffering back on. */
	fflush(stdout);
	fflush(stderr);
	pthread_mutex_lock(&lock);
	send_descriptors();
	for (struct stream *stream = streams; stream < streams + OMR_LENGTH(streams); stream++)
		if (stream->sent && ftruncate(stream->descriptor, 0) == 0)
			stream->sent = 0;
	pthread_mutex_unlock(&lock);
}

bool omr_events_printed(const char *text)
{
	bool found;

	omr_events_flush();
	pthread_mutex_lock(&lock);
	found = memmem(latest, sizeof(latest), text, strlen(text));
	pthread_mutex_unlock(&lock);
	return found;
}

void omr_events_send_notice(const char *text)
{
	Omr__Event note = OMR__EVENT__INIT;

	note.body_case = OMR__EVENT__BODY_NOTICE;
	note.notice = (char *)text;
	send_note(&note);
}

void omr_events_send_info(const char *text)
{
	Omr__Event note = OMR__EVENT__INIT;

	note.body_case = OMR__EVENT__BODY_INFO;
	note.info = (char *)text;
	send_note(&note);
}

void omr_events_send_timing(Omr__Timing *timing)
{
	Omr__Event note = OMR__EVENT__INIT;

	note.body_case = OMR__EVENT__BODY_TIMING;
	note.timing = timing;
	send_note(&note);
}

void omr_events_send_failure(uint64_t request, const struct omr_error *failure)
{
	Omr__Failure body = OMR__FAILURE__INIT;
	Omr__Event note = OMR__EVENT__INIT;

	body.id = request;
	body.cause = (Omr__Failure__Cause)failure->cause;
	body.text = (char *)failure->text;
	body.where = (char *)failure->where;
	note.body_case = OMR__EVENT__BODY_FAILURE;
	note.failure = &body;
	omr_events_flush();
	send_note(&note);
}
