#include "server/worker/session/events.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/util/array.h"
#include "server/common/policy.h"

enum {
	PIECE = 16 << 10,
	TAIL_SIZE = 4096,
};

struct captured_output {
	int descriptor;
	Omr__Event__BodyCase kind;
	off_t sent; /* how many bytes of the descriptor's file have been sent */
	FILE *original, *replacement;
};

static struct captured_output outputs[] = {
	{STDOUT_FILENO, OMR__EVENT__BODY_STANDARD_OUTPUT, .sent = 0},
	{STDERR_FILENO, OMR__EVENT__BODY_STANDARD_ERROR, .sent = 0},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool is_printing; /* the thread holds `lock`, and perhaps the framer's */
static struct omr_framer *client;
static uint64_t file_limit;
static char tail[TAIL_SIZE];

static void send_event(const Omr__Event *event)
{
	/* A failure means that the session has ended, which the loop will see. */
	if (client && omr_framer_send_message(client, OMR_FRAME_EVENT, &event->base, NULL))
		omr_shm_wake_relay(client->channel->shm, false);
}

static void update_tail(const char *bytes, size_t size)
{
	size_t kept = omr_min(size, TAIL_SIZE);

	memmove(tail, tail + kept, TAIL_SIZE - kept);
	memcpy(tail + TAIL_SIZE - kept, bytes + size - kept, kept);
}

static void send_output(const struct captured_output *output, const char *bytes, size_t size)
{
	Omr__Event event = OMR__EVENT__INIT;

	update_tail(bytes, size);
	event.body_case = output->kind;
	for (size_t done = 0; done < size; done += PIECE) {
		/* standard_output and standard_error share a union. */
		event.standard_output.data = (uint8_t *)bytes + done;
		event.standard_output.len = omr_min(size - done, PIECE);
		send_event(&event);
	}
}

static void send_descriptors(void)
{
	static char piece[PIECE];

	for (struct captured_output *output = outputs; output < outputs + OMR_LENGTH(outputs);
	     output++)
		for (ssize_t got; (got = pread(output->descriptor, piece, PIECE, output->sent)) > 0;
		     output->sent += got) {
			/* Exit if the file is over the limit. The monitor reports the reason. */
			if (omr_exceeds((uint64_t)(output->sent + got), file_limit))
				raise(SIGKILL);
			send_output(output, piece, (size_t)got);
		}
}

static ssize_t write_output(void *output, const char *bytes, size_t size)
{
	pthread_mutex_lock(&lock);
	is_printing = true;
	send_descriptors();
	send_output(output, bytes, size);
	is_printing = false;
	pthread_mutex_unlock(&lock);
	return (ssize_t)size;
}

static bool replace(FILE **standard, struct captured_output *output, struct omr_error *err)
{
	FILE *file = fopencookie(output, "w", (cookie_io_functions_t){.write = write_output});

	if (!file)
		return omr_fail_errno(err, "cannot capture kernels' output");
	/* Without a buffer, stdout and stderr keep their order and a crash loses nothing. */
	setvbuf(file, NULL, _IONBF, 0);
	/* fileno() must work, as for write(), or for C++ streams that are not tied to stdio. */
	file->_fileno = output->descriptor;
	output->original = *standard;
	setvbuf(output->original, NULL, _IONBF, 0);
	*standard = output->replacement = file;
	return true;
}

bool omr_events_start(struct omr_framer *framer, uint64_t limit, struct omr_error *err)
{
	client = framer;
	file_limit = limit;
	return replace(&stdout, &outputs[0], err) && replace(&stderr, &outputs[1], err);
}

FILE *omr_events_wide_stream(FILE *stream)
{
	for (size_t i = 0; i < OMR_LENGTH(outputs); i++)
		if (stream == outputs[i].replacement)
			return outputs[i].original;
	return stream;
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
	for (struct captured_output *output = outputs; output < outputs + OMR_LENGTH(outputs);
	     output++)
		if (output->sent && ftruncate(output->descriptor, 0) == 0)
			output->sent = 0;
	pthread_mutex_unlock(&lock);
}

bool omr_events_printed(const char *text)
{
	bool found;

	omr_events_flush();
	pthread_mutex_lock(&lock);
	found = memmem(tail, sizeof(tail), text, strlen(text));
	pthread_mutex_unlock(&lock);
	return found;
}

void omr_events_send_text(Omr__Event__BodyCase kind, const char *text)
{
	Omr__Event event = OMR__EVENT__INIT;

	event.body_case = kind;
	event.notice = (char *)text; /* notice and info share a union */
	send_event(&event);
}

void omr_events_send_timing(Omr__Timing *timing)
{
	Omr__Event event = OMR__EVENT__INIT;

	event.body_case = OMR__EVENT__BODY_TIMING;
	event.timing = timing;
	send_event(&event);
}

void omr_events_send_debuggee(void)
{
	Omr__Event event = OMR__EVENT__INIT;

	event.body_case = OMR__EVENT__BODY_DEBUGGEE;
	event.debuggee = (uint32_t)getpid();
	pthread_mutex_lock(&lock);
	send_event(&event);
	pthread_mutex_unlock(&lock);
}

void omr_events_send_crash(Omr__Crash *crash)
{
	Omr__Event event = OMR__EVENT__INIT;

	if (is_printing)
		return;
	event.body_case = OMR__EVENT__BODY_CRASH;
	event.crash = crash;
	pthread_mutex_lock(&lock);
	send_descriptors();
	send_event(&event);
	pthread_mutex_unlock(&lock);
}

void omr_events_send_failure(uint64_t request, const struct omr_error *failure)
{
	Omr__Failure body = OMR__FAILURE__INIT;
	Omr__Event event = OMR__EVENT__INIT;

	body.id = request;
	body.cause = (Omr__Failure__Cause)failure->cause;
	body.text = (char *)failure->text;
	body.where = (char *)failure->where;
	event.body_case = OMR__EVENT__BODY_FAILURE;
	event.failure = &body;
	omr_events_flush();
	send_event(&event);
}
