/* Runs of bytes at regular intervals, on a host or a device, and a cursor that walks them. */
#ifndef OMR_CORE_UTIL_SPAN_H
#define OMR_CORE_UTIL_SPAN_H

#include "core/util/array.h"

/* `size` bytes, then `repeats` more such runs, each `stride` after the last. */
struct omr_span {
	uint64_t address, size, repeats, stride;
};

typedef OMR_ARRAY(struct omr_span) omr_span_list;

/* Gives the distance from first byte to last. Fails if runs overlap or addresses wrap. */
bool omr_span_extent(const struct omr_span *span, uint64_t *extent);

/* These two are for spans that have passed that check. */
static inline uint64_t omr_span_bytes(const struct omr_span *span)
{
	return span->size * (span->repeats + 1);
}

static inline uint64_t omr_span_end(const struct omr_span *span)
{
	return span->address + span->repeats * span->stride + span->size;
}

struct omr_cursor {
	const struct omr_span *span;
	size_t spans_left;
	uint64_t run, offset;
};

struct omr_cursor omr_cursor_start(const omr_span_list *spans);
/* What remains of the current run: its address, and its size, which is 0 only at the end. */
uint64_t omr_cursor_run(struct omr_cursor *cursor, uint64_t *address);
/* By at most what omr_cursor_run() just gave. */
void omr_cursor_advance(struct omr_cursor *cursor, uint64_t size);

#endif
