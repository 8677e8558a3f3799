#include "core/util/span.h"

bool omr_span_extent(const struct omr_span *span, uint64_t *extent)
{
	uint64_t length, end;

	if (span->repeats && (span->size == 0 || span->stride < span->size))
		return false;
	if (__builtin_mul_overflow(span->repeats, span->stride, &length) ||
	    __builtin_add_overflow(length, span->size, &length) ||
	    __builtin_add_overflow(span->address, length, &end))
		return false;
	*extent = length;
	return true;
}

struct omr_cursor omr_cursor_start(const omr_span_list *spans)
{
	return (struct omr_cursor){.span = spans->at, .spans_left = spans->count};
}

uint64_t omr_cursor_run(struct omr_cursor *cursor, uint64_t *address)
{
	while (cursor->spans_left && cursor->offset == cursor->span->size) {
		cursor->offset = 0;
		if (cursor->run++ == cursor->span->repeats) {
			cursor->run = 0;
			cursor->span++;
			cursor->spans_left--;
		}
	}
	if (!cursor->spans_left)
		return 0;
	*address = cursor->span->address + cursor->run * cursor->span->stride + cursor->offset;
	return cursor->span->size - cursor->offset;
}

void omr_cursor_advance(struct omr_cursor *cursor, uint64_t size)
{
	cursor->offset += size;
}
