/* Spans describe evenly spaced runs of bytes, on a host or a device. A cursor walks them. */
#ifndef OMR_CORE_UTIL_SPAN_H
#define OMR_CORE_UTIL_SPAN_H

#include "core/util/array.h"

/* Describes a run of `size` bytes, then `repeats` more runs, each `stride` after the last. */
struct omr_span {
	uint64_t address, size, repeats, stride;
};

typedef OMR_ARRAY(struct omr_span) omr_span_list;

/* Computes the span's length in bytes, gaps included. Fails if runs overlap or addresses wrap. */
bool omr_span_extent(const struct omr_span *span, uint64_t *extent);

/* Returns the number of bytes in all runs. The span must have passed omr_span_extent(). */
static inline uint64_t omr_span_bytes(const struct omr_span *span)
{
	return span->size * (span->repeats + 1);
}

/* Returns the address after the last byte. The span must have passed omr_span_extent(). */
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
/* Returns the size of the current run's remainder, or 0 at the end, and sets its address. */
uint64_t omr_cursor_run(struct omr_cursor *cursor, uint64_t *address);
/* Moves the cursor forward, by at most what omr_cursor_run() last returned. */
void omr_cursor_advance(struct omr_cursor *cursor, uint64_t size);

#endif
