#include "client/runtime/abi/subarray.h"

size_t omr_subarray_contiguous_rank(const struct omr_subarray *subarray)
{
	uint64_t run = subarray->element_size;
	size_t outer = subarray->rank;

	while (outer && (subarray->counts[outer - 1] == 1 || subarray->strides[outer - 1] == run))
		run *= subarray->counts[--outer];
	return subarray->rank - outer;
}

/* Steps to the next index in the first `rank` dimensions. Returns false after the last. */
static bool advance(const struct omr_subarray *subarray, size_t rank, uint64_t *indices,
		    uint64_t *address)
{
	while (rank--) {
		*address += subarray->strides[rank];
		if (++indices[rank] < subarray->counts[rank])
			return true;
		*address -= subarray->counts[rank] * subarray->strides[rank];
		indices[rank] = 0;
	}
	return false;
}

bool omr_subarray_to_spans(const struct omr_subarray *subarray, size_t contiguous_rank,
			   omr_span_list *spans, struct omr_error *err)
{
	struct omr_span span = {.address = subarray->first, .size = subarray->element_size};
	size_t outer = subarray->rank - contiguous_rank;
	uint64_t indices[OMR_MAX_RANK] = {0};

	for (size_t i = 0; i < subarray->rank; i++) {
		if (subarray->counts[i] == 0)
			return true;
		if (i >= outer)
			span.size *= subarray->counts[i];
	}
	/* A span covers one more dimension by itself. */
	if (outer) {
		span.repeats = subarray->counts[--outer] - 1;
		span.stride = subarray->strides[outer];
	}
	do {
		if (!omr_array_push(spans, span, err))
			return false;
	} while (advance(subarray, outer, indices, &span.address));
	return true;
}
