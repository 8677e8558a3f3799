/* Bytes on their way from or to a descriptor that never blocks. All zero is empty. */
#ifndef OMR_CORE_UTIL_BUFFER_H
#define OMR_CORE_UTIL_BUFFER_H

#include "core/util/array.h"

struct omr_queue {
	OMR_ARRAY(char) bytes;
	size_t taken;
};

static inline size_t omr_queue_size(const struct omr_queue *queue)
{
	return queue->bytes.count - queue->taken;
}

static inline char *omr_queue_front(const struct omr_queue *queue)
{
	return queue->bytes.at + queue->taken;
}

/* These three fail once the queue or the descriptor is of no more use, for whatever reason. */
bool omr_queue_put(struct omr_queue *queue, const void *bytes, size_t size);
bool omr_queue_read(struct omr_queue *queue, int descriptor);
bool omr_queue_write(struct omr_queue *queue, int descriptor);

/* Takes a whole line, if there is one. It has no ending, and lasts until bytes are added. */
char *omr_queue_take_line(struct omr_queue *queue);

void omr_queue_free(struct omr_queue *queue);

#endif
