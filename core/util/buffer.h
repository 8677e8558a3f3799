/* Bytes on their way from or to a descriptor that never blocks. All zero is empty. */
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

/* These three fail once the queue or the descriptor is of no more use, for whatever reason. */
bool omr_buffer_append(struct omr_buffer *buffer, const void *bytes, size_t size);
bool omr_buffer_read(struct omr_buffer *buffer, int descriptor);
bool omr_buffer_write(struct omr_buffer *buffer, int descriptor);

/* Takes a whole line, if there is one. It has no ending, and lasts until bytes are added. */
char *omr_buffer_take_line(struct omr_buffer *buffer);

void omr_buffer_free(struct omr_buffer *buffer);

#endif
