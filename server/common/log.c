#include "server/common/log.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/os/stderr.h"
#include "core/util/text.h"

enum {
	LONGEST_LINE = 2048,
	BUFFER_SIZE = 128 << 10,
	SECONDS_TO_FLUSH = 2,
};

struct log_buffer {
	char text[BUFFER_SIZE]; /* lines, with a newline between each two */
	size_t size;
	uint64_t dropped; /* how many later lines did not fit */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the buffers */
static pthread_cond_t filled = PTHREAD_COND_INITIALIZER, emptied = PTHREAD_COND_INITIALIZER;
/* Callers fill one buffer while the thread writes the other. */
static struct log_buffer buffers[2], *filling = buffers;
static _Atomic uint64_t dropped;

static void write_buffer(const struct log_buffer *buffer)
{
	omr_print_stderr("omp-remoted: ", buffer->text);
	if (buffer->dropped)
		omr_print_stderr("omp-remoted: ",
				 omr_text_format("dropped %" PRIu64
						 " lines here, because the log was not being read",
						 buffer->dropped)
					 .text);
}

static _Noreturn void *write_lines(void *unused)
{
	(void)unused;
	pthread_mutex_lock(&lock);
	for (;;) {
		struct log_buffer *full = filling;

		while (!full->size)
			pthread_cond_wait(&filled, &lock);
		filling = &buffers[full == buffers];
		pthread_mutex_unlock(&lock);
		write_buffer(full);
		pthread_mutex_lock(&lock);
		full->size = full->dropped = 0;
		pthread_cond_broadcast(&emptied);
	}
}

bool omr_log_start(struct omr_error *err)
{
	pthread_t thread;
	int status = pthread_create(&thread, NULL, write_lines, NULL);

	if (status)
		return omr_fail(err, OMR_ERR_SYSTEM, "cannot start the log: %s", strerror(status));
	pthread_detach(thread);
	atexit(omr_log_flush);
	return true;
}

void omr_log(const char *format, ...)
{
	char text[LONGEST_LINE], line[LONGEST_LINE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	/* Escape newlines too, so that a client cannot forge a line. */
	omr_text_escape(line, sizeof(line), text, strlen(text));

	pthread_mutex_lock(&lock);
	if (filling->size + LONGEST_LINE < BUFFER_SIZE) {
		filling->size += (size_t)snprintf(filling->text + filling->size, LONGEST_LINE + 1,
						  "%s%s", filling->size ? "\n" : "", line);
	} else {
		filling->dropped++;
		dropped++;
	}
	pthread_mutex_unlock(&lock);
	pthread_cond_signal(&filled);
}

void omr_log_flush(void)
{
	struct timespec deadline = {time(NULL) + SECONDS_TO_FLUSH, 0};

	pthread_mutex_lock(&lock);
	while ((buffers[0].size || buffers[1].size) &&
	       pthread_cond_timedwait(&emptied, &lock, &deadline) == 0)
		continue;
	pthread_mutex_unlock(&lock);
}

uint64_t omr_log_dropped(void)
{
	return dropped;
}
