/* Describes a rectangular part of a larger array, and turns it into a list of spans. */
#ifndef OMR_CLIENT_RUNTIME_ABI_SUBARRAY_H
#define OMR_CLIENT_RUNTIME_ABI_SUBARRAY_H

#include "core/util/span.h"

enum {
	OMR_MAX_RANK = 64
};

struct omr_subarray {
	uint64_t first; /* the address of the first element */
	uint64_t element_size;
	size_t rank;
	uint64_t counts[OMR_MAX_RANK], strides[OMR_MAX_RANK]; /* outermost first; in bytes */
};

/* Returns how many of the innermost dimensions have no gaps. */
size_t omr_subarray_contiguous_rank(const struct omr_subarray *subarray);
/*
 * Appends the subarray's spans, treating the innermost `contiguous_rank` dimensions as one run.
 * That may be fewer than are contiguous, so that subarrays of equal counts give matching spans.
 */
bool omr_subarray_to_spans(const struct omr_subarray *subarray, size_t contiguous_rank,
			   omr_span_list *spans, struct omr_error *err);

#endif
