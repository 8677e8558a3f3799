/* Submits steps to the CUDA stream. An event follows each step, and shows when it is done. */
#include <stdio.h>

#include "plugins/cuda/context.h"

/* A thread block may have more shared memory than this only if its function opts in. */
enum {
	DEFAULT_SHARED_MEMORY_LIMIT = 48 * 1024
};

static struct omr_cuda_slot *slot_of(uint64_t step)
{
	return &omr_cuda_gpu.slots[step % OMR_QUEUE_DEPTH];
}

static bool create_event_once(CUevent *event, struct omr_error *err)
{
	return *event || CUDA(err, cuEventCreate, event, CU_EVENT_BLOCKING_SYNC);
}

/* Turns the error into a fault, because work is on the stream and its end cannot be observed. */
static bool fail_as_fault(struct omr_error *err)
{
	err->cause = OMR_ERR_FAULT;
	return false;
}

static bool queue_copy(CUstream stream, enum omr_copy_direction direction, uint64_t to,
		       uint64_t from, uint64_t size, struct omr_error *err)
{
	if (direction == OMR_COPY_TO_DEVICE)
		return CUDA(err, cuMemcpyHtoDAsync, to, (const void *)from, size, stream);
	if (direction == OMR_COPY_FROM_DEVICE)
		return CUDA(err, cuMemcpyDtoHAsync, (void *)to, from, size, stream);
	return CUDA(err, cuMemcpyDtoDAsync, to, from, size, stream);
}

bool omr_driver_copy(uint64_t step, enum omr_copy_direction direction, uint64_t to, uint64_t from,
		     uint64_t size, struct omr_error *err)
{
	struct omr_cuda_slot *slot = slot_of(step);

	if (!create_event_once(&slot->end, err) ||
	    !queue_copy(omr_cuda_gpu.stream, direction, to, from, size, err))
		return false;
	return CUDA(err, cuEventRecord, slot->end, omr_cuda_gpu.stream) || fail_as_fault(err);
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

bool omr_driver_dispatch(uint64_t step, const struct omr_dispatch *dispatch, struct omr_error *err)
{
	struct omr_cuda_slot *slot = slot_of(step);

	if (!create_event_once(&slot->start, err) || !create_event_once(&slot->end, err) ||
	    !CUDA(err, cuEventRecord, slot->start, omr_cuda_gpu.stream) ||
	    !queue_kernel(omr_cuda_gpu.stream, dispatch, err))
		return false;
	omr_cuda_gpu.kernel_queued = step;
	if (!CUDA(err, cuEventRecord, slot->end, omr_cuda_gpu.stream) ||
	    (omr_cuda_gpu.writes_values &&
	     !CUDA(err, cuStreamWriteValue32, omr_cuda_gpu.stream,
		   (uintptr_t)omr_cuda_gpu.kernel_ended, (uint32_t)step, 0)))
		return fail_as_fault(err);
	return true;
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

bool omr_driver_poll(uint64_t step, bool wait, bool *done, struct omr_error *err)
{
	CUevent end = slot_of(step)->end;
	unsigned result = CUDA_SUCCESS;

	if (step > last_kernel_ended())
		result = wait ? omr_cuda.cuEventSynchronize(end) : omr_cuda.cuEventQuery(end);
	*done = result == CUDA_SUCCESS || step <= last_kernel_ended();
	return *done || result == CUDA_ERROR_NOT_READY ||
	       omr_cuda_check(result, "waiting for the GPU", err) || fail_as_fault(err);
}

uint64_t omr_driver_duration(uint64_t step)
{
	const struct omr_cuda_slot *slot = slot_of(step);
	float milliseconds;

	if (omr_cuda.cuEventElapsedTime(&milliseconds, slot->start, slot->end) != CUDA_SUCCESS)
		return 0;
	return (uint64_t)((double)milliseconds * 1e6);
}

/* Synchronising makes the driver format what kernels printed, into this process's stdout. */
void omr_driver_flush_output(void)
{
	omr_cuda.cuStreamSynchronize(omr_cuda_gpu.stream);
	fflush(stdout);
}
