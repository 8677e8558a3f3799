#include "core/mapping/construct.h"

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
