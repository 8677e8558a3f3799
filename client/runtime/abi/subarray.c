#include "client/runtime/abi/subarray.h"

size_t omr_subarray_contiguous_rank(const struct omr_subarray *grid)
{
	uint64_t run = grid->element_size;
	size_t outer = grid->rank;

	while (outer && (grid->counts[outer - 1] == 1 || grid->strides[outer - 1] == run))
		run *= grid->counts[--outer];
	return grid->rank - outer;
}

/* Counts through the first `rank` dimensions like an odometer. Returns false after the last. */
static bool advance(const struct omr_subarray *grid, size_t rank, uint64_t *indices,
		    uint64_t *address)
{
	while (rank--) {
		*address += grid->strides[rank];
		if (++indices[rank] < grid->counts[rank])
			return true;
		*address -= grid->counts[rank] * grid->strides[rank];
		indices[rank] = 0;
	}
	return false;
}

bool omr_subarray_to_spans(const struct omr_subarray *grid, size_t solid_rank, omr_span_list *spans,
			   struct omr_error *err)
{
	struct omr_span span = {.address = grid->first, .size = grid->element_size};
	size_t outer = grid->rank - solid_rank;
	uint64_t indices[OMR_MAX_RANK] = {0};

	for (size_t i = 0; i < grid->rank; i++) {
		if (grid->counts[i] == 0)
			return true;
		if (i >= outer)
			span.size *= grid->counts[i];
	}
	/* A span covers one more dimension by itself. */
	if (outer) {
		span.repeats = grid->counts[--outer] - 1;
		span.stride = grid->strides[outer];
	}
	do {
		if (!omr_array_push(spans, span, err))
			return false;
	} while (advance(grid, outer, indices, &span.address));
	return true;
}
