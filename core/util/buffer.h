/* A growing first-in, first-out byte buffer for non-blocking I/O. A zeroed buffer is empty. */
#ifndef OMR_CORE_UTIL_BUFFER_H
#define OMR_CORE_UTIL_BUFFER_H

#include "core/util/array.h"

struct omr_buffer {
	OMR_ARRAY(char) bytes;
	size_t taken;
};

static inline size_t omr_buffer_size(const struct omr_buffer *buffer)
{
	return buffer->bytes.count - buffer->taken;
}

static inline char *omr_buffer_front(const struct omr_buffer *buffer)
{
	return buffer->bytes.at + buffer->taken;
}

/* Appends the bytes. Returns false if memory runs out. */
bool omr_buffer_append(struct omr_buffer *buffer, const void *bytes, size_t size);
/* Appends what one read() gives. Returns false at end of file, or on any error but EAGAIN. */
bool omr_buffer_read(struct omr_buffer *buffer, int descriptor);
/* Calls write() once, and removes the bytes written. Returns false on any error but EAGAIN. */
bool omr_buffer_write(struct omr_buffer *buffer, int descriptor);

/* Removes and returns a whole line, less its ending, or NULL. Adding bytes invalidates the line. */
char *omr_buffer_take_line(struct omr_buffer *buffer);

void omr_buffer_free(struct omr_buffer *buffer);

#endif
