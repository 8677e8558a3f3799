#include "core/util/buffer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	READ_SIZE = 256 << 10
};

static bool make_room(struct omr_buffer *buffer, size_t size)
{
	size_t left = omr_buffer_size(buffer);

	/* Compact only when fewer bytes move than were taken, so that the total cost is linear. */
	if (buffer->taken > left) {
		memmove(buffer->bytes.at, omr_buffer_front(buffer), left);
		buffer->bytes.count = left;
		buffer->taken = 0;
	}
	return omr_array_reserve(&buffer->bytes, size, NULL);
}

bool omr_buffer_append(struct omr_buffer *buffer, const void *bytes, size_t size)
{
	if (size == 0)
		return true;
	if (!make_room(buffer, size))
		return false;
	memcpy(buffer->bytes.at + buffer->bytes.count, bytes, size);
	buffer->bytes.count += size;
	return true;
}

bool omr_buffer_read(struct omr_buffer *buffer, int descriptor)
{
	ssize_t got;

	if (!make_room(buffer, READ_SIZE))
		return false;
	got = read(descriptor, buffer->bytes.at + buffer->bytes.count, READ_SIZE);
	if (got < 0)
		return errno == EAGAIN;
	buffer->bytes.count += (size_t)got;
	return got > 0;
}

bool omr_buffer_write(struct omr_buffer *buffer, int descriptor)
{
	ssize_t written;

	if (omr_buffer_size(buffer) == 0)
		return true;
	written = write(descriptor, omr_buffer_front(buffer), omr_buffer_size(buffer));
	if (written < 0)
		return errno == EAGAIN;
	buffer->taken += (size_t)written;
	return true;
}

char *omr_buffer_take_line(struct omr_buffer *buffer)
{
	size_t size = omr_buffer_size(buffer);
	char *line = size ? omr_buffer_front(buffer) : NULL;
	char *end = size ? memchr(line, '\n', size) : NULL;

	if (!end)
		return NULL;
	buffer->taken += (size_t)(end - line) + 1;
	while (end > line && end[-1] == '\r')
		end--;
	*end = '\0';
	return line;
}

void omr_buffer_free(struct omr_buffer *buffer)
{
	free(buffer->bytes.at);
	*buffer = (struct omr_buffer){0};
}
