/* omp_target_memcpy and the related routines: checks their arguments and turns them into spans. */
#include "client/runtime/abi/subarray.h"
#include "client/runtime/api/entry.h"
#include "client/runtime/api/memcpy_async.h"
#include "core/os/stderr.h"

enum {
	SUCCESS = 0,
	FAILURE = -1
};

/* One side of a rectangular copy. */
struct array {
	const void *base;
	const size_t *offsets, *dimensions;
};

static bool reject(const char *message)
{
	omr_print_notice("%s", message);
	return false;
}

static void add_run(struct omr_copy_operand *operand, const void *base, size_t offset, size_t size)
{
	struct omr_span span = {.address = (uintptr_t)base + offset, .size = size};
	struct omr_error err;

	if (size && !omr_array_push(&operand->spans, span, &err))
		omr_fatal(&err);
}

static bool describe_range(struct omr_copy_args *args, void *to, const void *from, size_t size,
			   size_t to_offset, size_t from_offset)
{
	if (size && (!to || !from))
		return reject("omp_target_memcpy was given a null pointer, and copies nothing");
	add_run(&args->to, to, to_offset, size);
	add_run(&args->from, from, from_offset, size);
	return true;
}

int omr_api_memcpy(void *to, const void *from, size_t size, size_t to_offset, size_t from_offset,
		   int to_device, int from_device)
{
	struct omr_copy_args args = {OMR_ROUTINE("omp_target_memcpy"), .to.device = to_device,
				     .from.device = from_device};

	if (!describe_range(&args, to, from, size, to_offset, from_offset))
		return FAILURE;
	omr_copy_run(&args, false);
	return SUCCESS;
}

int omr_api_memcpy_async(void *to, const void *from, size_t size, size_t to_offset,
			 size_t from_offset, int to_device, int from_device, int dependence_count,
			 void *const *dependences)
{
	struct omr_copy_args args = {OMR_ROUTINE("omp_target_memcpy_async"), .to.device = to_device,
				     .from.device = from_device};

	if (!describe_range(&args, to, from, size, to_offset, from_offset))
		return FAILURE;
	omr_memcpy_async_start(&args, dependence_count, dependences, __builtin_return_address(0));
	return SUCCESS;
}

/* Sets the subarray's address and strides. Its rank, counts and element size are already set. */
static bool locate_subarray(struct omr_subarray *subarray, const struct array *array)
{
	uint64_t stride = subarray->element_size;

	if (!array->base || !array->offsets || !array->dimensions)
		return reject(
			"omp_target_memcpy_rect was given a null pointer, and copies nothing");
	subarray->first = (uintptr_t)array->base;
	for (size_t i = subarray->rank; i-- > 0; stride *= array->dimensions[i]) {
		/* The outermost length plays no part in an address, and is often misstated. */
		if (i && (array->offsets[i] > array->dimensions[i] ||
			  subarray->counts[i] > array->dimensions[i] - array->offsets[i]))
			return reject("omp_target_memcpy_rect was given a volume that does not fit "
				      "inside its array, and copies nothing");
		subarray->strides[i] = stride;
		subarray->first += array->offsets[i] * stride;
	}
	return true;
}

static bool describe_rectangle(struct omr_copy_args *args, const struct array *to,
			       const struct array *from, size_t element_size, int rank,
			       const size_t *volume)
{
	struct omr_subarray target = {.element_size = element_size, .rank = (size_t)rank}, source;
	struct omr_error err;
	size_t contiguous;

	if (element_size == 0 || rank < 1 || rank > OMR_MAX_RANK || !volume)
		return reject("omp_target_memcpy_rect needs an element size, a volume and 1 to 64 "
			      "dimensions, and copies nothing");
	for (size_t i = 0; i < target.rank; i++)
		target.counts[i] = volume[i];
	source = target;
	if (!locate_subarray(&target, to) || !locate_subarray(&source, from))
		return false;
	contiguous = omr_min(omr_subarray_contiguous_rank(&target),
			     omr_subarray_contiguous_rank(&source));
	if (!omr_subarray_to_spans(&target, contiguous, &args->to.spans, &err) ||
	    !omr_subarray_to_spans(&source, contiguous, &args->from.spans, &err))
		omr_fatal(&err);
	return true;
}

int omr_api_memcpy_rect(void *to, const void *from, size_t element_size, int rank,
			const size_t *volume, const size_t *to_offsets, const size_t *from_offsets,
			const size_t *to_dimensions, const size_t *from_dimensions, int to_device,
			int from_device)
{
	struct omr_copy_args args = {OMR_ROUTINE("omp_target_memcpy_rect"), .to.device = to_device,
				     .from.device = from_device};

	if (!to && !from)
		return OMR_MAX_RANK;
	if (!describe_rectangle(&args, &(struct array){to, to_offsets, to_dimensions},
				&(struct array){from, from_offsets, from_dimensions}, element_size,
				rank, volume))
		return FAILURE;
	omr_copy_run(&args, false);
	return SUCCESS;
}

int omr_api_memcpy_rect_async(void *to, const void *from, size_t element_size, int rank,
			      const size_t *volume, const size_t *to_offsets,
			      const size_t *from_offsets, const size_t *to_dimensions,
			      const size_t *from_dimensions, int to_device, int from_device,
			      int dependence_count, void *const *dependences)
{
	struct omr_copy_args args = {OMR_ROUTINE("omp_target_memcpy_rect_async"),
				     .to.device = to_device, .from.device = from_device};

	if (!to && !from)
		return OMR_MAX_RANK;
	if (!describe_rectangle(&args, &(struct array){to, to_offsets, to_dimensions},
				&(struct array){from, from_offsets, from_dimensions}, element_size,
				rank, volume))
		return FAILURE;
	omr_memcpy_async_start(&args, dependence_count, dependences, __builtin_return_address(0));
	return SUCCESS;
}

static struct omr_copy_args describe_fill(const char *routine, void *to, int value, size_t size,
					  int device)
{
	struct omr_copy_args args = {routine, .to.device = device, .fills = true,
				     .byte = (uint8_t)value};

	if (to)
		add_run(&args.to, to, 0, size);
	return args;
}

void *omr_api_memset(void *to, int value, size_t size, int device)
{
	struct omr_copy_args args =
		describe_fill(OMR_ROUTINE("omp_target_memset"), to, value, size, device);

	omr_copy_run(&args, false);
	return to;
}

void *omr_api_memset_async(void *to, int value, size_t size, int device, int dependence_count,
			   void *const *dependences)
{
	struct omr_copy_args args =
		describe_fill(OMR_ROUTINE("omp_target_memset_async"), to, value, size, device);

	omr_memcpy_async_start(&args, dependence_count, dependences, __builtin_return_address(0));
	return to;
}
