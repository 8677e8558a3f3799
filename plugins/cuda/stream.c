/*
 * Submits steps to the CUDA stream. An event follows each copy, and each batch of kernels.
 *
 * Two timed events cost about as much as a launch, so brief kernels in a row share a batch. Any
 * other kernel is a batch by itself.
 *
 * After a fault no event can be queried, so the stream also writes the step of each kernel that has
 * ended. Within a batch, repeats of one kernel share that write, since a fault in any names the
 * same.
 */
#include <stdio.h>

#include "core/util/clock.h"
#include "plugins/cuda/context.h"
#include "plugins/gpu/queue.h"

/* Waking from a sleep takes about this long, so a wait begins by spinning. */
#define SPIN_TIME (100 * OMR_MICROSECOND)

enum {
	/* A thread block may have more shared memory than this only if its function opts in. */
	DEFAULT_SHARED_MEMORY_LIMIT = 48 * 1024,
	MAX_BATCH = 64,
};

static struct omr_cuda_slot *slot_of(uint64_t step)
{
	return &omr_cuda_gpu.slots[step % OMR_QUEUE_DEPTH];
}

static bool create_event_once(CUevent *event, unsigned flags, struct omr_error *err)
{
	return *event || CUDA(err, cuEventCreate, event, CU_EVENT_BLOCKING_SYNC | flags);
}

/* Turns the error into a fault, because work is on the stream and its end cannot be observed. */
static bool fail_as_fault(struct omr_error *err)
{
	err->cause = OMR_ERR_FAULT;
	return false;
}

static bool write_last_kernel_step(struct omr_error *err)
{
	return !omr_cuda_gpu.writes_values ||
	       CUDA(err, cuStreamWriteValue32, omr_cuda_gpu.stream,
		    (uintptr_t)omr_cuda_gpu.kernel_ended, (uint32_t)omr_cuda_gpu.kernel_queued,
		    0) ||
	       fail_as_fault(err);
}

static bool close_batch(struct omr_error *err)
{
	uint64_t first = omr_cuda_gpu.open_batch, last = omr_cuda_gpu.kernel_queued;

	if (!first)
		return true;
	if (!write_last_kernel_step(err) ||
	    !CUDA(err, cuEventRecord, slot_of(first)->end, omr_cuda_gpu.stream))
		return fail_as_fault(err);
	omr_cuda_gpu.open_batch = 0;
	for (uint64_t step = first; step <= last; step++)
		slot_of(step)->last = last;
	return true;
}

static bool queue_copy(CUstream stream, enum omr_copy_direction direction, uint64_t to,
		       uint64_t from, uint64_t size, struct omr_error *err)
{
	if (direction == OMR_COPY_TO_DEVICE)
		return CUDA(err, cuMemcpyHtoDAsync, to, (const void *)from, size, stream);
	if (direction == OMR_COPY_FROM_DEVICE)
		return CUDA(err, cuMemcpyDtoHAsync, (void *)to, from, size, stream);
	if (direction == OMR_COPY_ZEROS)
		return CUDA(err, cuMemsetD8Async, to, 0, size, stream);
	return CUDA(err, cuMemcpyDtoDAsync, to, from, size, stream);
}

bool omr_driver_copy(uint64_t step, enum omr_copy_direction direction, uint64_t to, uint64_t from,
		     uint64_t size, struct omr_error *err)
{
	struct omr_cuda_slot *slot = slot_of(step);

	slot->first = 0;
	if (!close_batch(err) || !create_event_once(&slot->copied, CU_EVENT_DISABLE_TIMING, err) ||
	    !queue_copy(omr_cuda_gpu.stream, direction, to, from, size, err))
		return false;
	return CUDA(err, cuEventRecord, slot->copied, omr_cuda_gpu.stream) || fail_as_fault(err);
}

static bool queue_kernel(CUstream stream, const struct omr_dispatch *dispatch,
			 struct omr_error *err)
{
	const struct omr_geometry *geometry = &dispatch->geometry;
	CUfunction function = (CUfunction)dispatch->function->handle;
	size_t size = dispatch->function->info->parameter_size;
	void *extra[] = {(void *)OMR_CUDA_PARAMETER_BUFFER, (void *)dispatch->parameters,
			 (void *)OMR_CUDA_PARAMETER_SIZE, &size, NULL};

	if (dispatch->function->needs.shared_memory + geometry->shared_memory >
		    DEFAULT_SHARED_MEMORY_LIMIT &&
	    !CUDA(err, cuFuncSetAttribute, function,
		  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)geometry->shared_memory))
		return false;
	return CUDA(err, cuLaunchKernel, function, geometry->blocks[0], geometry->blocks[1],
		    geometry->blocks[2], geometry->threads[0], geometry->threads[1],
		    geometry->threads[2], geometry->shared_memory, stream, NULL,
		    size ? extra : NULL);
}

static bool start_timing(struct omr_cuda_slot *slot, struct omr_error *err)
{
	return create_event_once(&slot->start, 0, err) && create_event_once(&slot->end, 0, err) &&
	       CUDA(err, cuEventRecord, slot->start, omr_cuda_gpu.stream);
}

bool omr_driver_dispatch(uint64_t step, const struct omr_dispatch *dispatch, struct omr_error *err)
{
	/* Without the written step, only a kernel's own event shows that it did not fault. */
	bool shares = dispatch->function->is_brief && omr_cuda_gpu.writes_values;
	struct omr_cuda_slot *slot = slot_of(step);

	if ((!shares && !close_batch(err)) ||
	    (omr_cuda_gpu.open_batch && dispatch->function != omr_cuda_gpu.last_kernel &&
	     !write_last_kernel_step(err)) ||
	    (!omr_cuda_gpu.open_batch && !start_timing(slot, err)) ||
	    !queue_kernel(omr_cuda_gpu.stream, dispatch, err))
		return false;
	omr_cuda_gpu.kernel_queued = step;
	omr_cuda_gpu.last_kernel = dispatch->function;
	if (!omr_cuda_gpu.open_batch)
		omr_cuda_gpu.open_batch = step;
	slot->first = omr_cuda_gpu.open_batch;
	slot->last = 0;
	return (shares && step + 1 - slot->first < MAX_BATCH) || close_batch(err);
}

/*
 * Returns the step of the last kernel that ended. Not every GPU can write 64 bits, so the stream
 * writes the lower half and the upper half is inferred.
 */
static uint64_t last_kernel_ended(void)
{
	if (!omr_cuda_gpu.writes_values)
		return 0;
	return omr_cuda_gpu.kernel_queued -
	       (uint32_t)(omr_cuda_gpu.kernel_queued - *omr_cuda_gpu.kernel_ended);
}

static unsigned wait_for(CUevent event, uint64_t step)
{
	/* With much queued behind the step, the GPU stays busy however late this thread wakes. */
	bool is_urgent = omr_queue_submitted() - step < OMR_QUEUE_DEPTH / 2;
	uint64_t end = is_urgent ? omr_now() + SPIN_TIME : 0;
	unsigned result;

	while ((result = omr_cuda.cuEventQuery(event)) == CUDA_ERROR_NOT_READY)
		if (omr_now() >= end)
			return omr_cuda.cuEventSynchronize(event);
	return result;
}

bool omr_driver_poll(uint64_t step, bool wait, bool *done, struct omr_error *err)
{
	const struct omr_cuda_slot *slot = slot_of(step);
	bool ok = !slot->first || slot->last || close_batch(err);

	if (ok && step > omr_cuda_gpu.done) {
		CUevent event = slot->first ? slot_of(slot->first)->end : slot->copied;
		unsigned result = wait ? wait_for(event, step) : omr_cuda.cuEventQuery(event);

		if (result == CUDA_SUCCESS)
			omr_cuda_gpu.done = slot->first ? slot->last : step;
		else if (result != CUDA_ERROR_NOT_READY)
			ok = omr_cuda_check(result, "waiting for the GPU", err);
	}
	*done = step <= (ok ? omr_cuda_gpu.done : last_kernel_ended());
	return ok || *done || fail_as_fault(err);
}

uint64_t omr_driver_duration(uint64_t step)
{
	const struct omr_cuda_slot *slot = slot_of(step);
	float milliseconds;

	if (step != slot->first)
		return omr_cuda_gpu.share;
	if (step > omr_cuda_gpu.done ||
	    omr_cuda.cuEventElapsedTime(&milliseconds, slot->start, slot->end) != CUDA_SUCCESS)
		return omr_cuda_gpu.share = 0;
	return omr_cuda_gpu.share =
		       (uint64_t)((double)milliseconds * 1e6) / (slot->last + 1 - step);
}

/* Synchronising makes the driver format what kernels printed, into this process's stdout. */
void omr_driver_flush_output(void)
{
	omr_cuda.cuStreamSynchronize(omr_cuda_gpu.stream);
	fflush(stdout);
}
