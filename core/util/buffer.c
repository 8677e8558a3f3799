#include "core/util/buffer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	READ_SIZE = 256 << 10
};

static bool make_room(struct omr_buffer *queue, size_t size)
{
	size_t left = omr_buffer_size(queue);
	struct omr_error ignored;

	/* Never moves more bytes than have been taken since the last move. */
	if (queue->taken > left) {
		memmove(queue->bytes.at, omr_buffer_front(queue), left);
		queue->bytes.count = left;
		queue->taken = 0;
	}
	return omr_array_reserve(&queue->bytes, size, &ignored);
}

bool omr_buffer_append(struct omr_buffer *queue, const void *bytes, size_t size)
{
	if (size == 0)
		return true;
	if (!make_room(queue, size))
		return false;
	memcpy(queue->bytes.at + queue->bytes.count, bytes, size);
	queue->bytes.count += size;
	return true;
}

bool omr_buffer_read(struct omr_buffer *queue, int descriptor)
{
	ssize_t got;

	if (!make_room(queue, READ_SIZE))
		return false;
	got = read(descriptor, queue->bytes.at + queue->bytes.count, READ_SIZE);
	if (got < 0)
		return errno == EAGAIN;
	queue->bytes.count += (size_t)got;
	return got > 0;
}

bool omr_buffer_write(struct omr_buffer *queue, int descriptor)
{
	ssize_t written;

	if (omr_buffer_size(queue) == 0)
		return true;
	written = write(descriptor, omr_buffer_front(queue), omr_buffer_size(queue));
	if (written < 0)
		return errno == EAGAIN;
	queue->taken += (size_t)written;
	return true;
}

char *omr_buffer_take_line(struct omr_buffer *queue)
{
	size_t size = omr_buffer_size(queue);
	char *line = size ? omr_buffer_front(queue) : NULL;
	char *end = size ? memchr(line, '\n', size) : NULL;

	if (!end)
		return NULL;
	queue->taken += (size_t)(end - line) + 1;
	while (end > line && end[-1] == '\r')
		end--;
	*end = '\0';
	return line;
}

void omr_buffer_free(struct omr_buffer *queue)
{
	free(queue->bytes.at);
	*queue = (struct omr_buffer){0};
}
