/* Opens and closes an NVIDIA GPU, and allocates its memory. */
#include "plugins/cuda/context.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/util/units.h"
#include "plugins/common/stack_limit.h"
#include "proto/constants.h"

enum {
	/* The driver overwrites a kernel's earliest output once its buffer is full. */
	DEFAULT_OUTPUT_BUFFER = 64 << 20,
	MAX_OUTPUT_BUFFER = 256 << 20,
	MIN_OUTPUT_BUFFER = 1 << 20,
	/* In exclusive mode, a program that has just ended may hold the GPU a moment longer. */
	BUSY_RETRIES = 60,
	BUSY_PAUSE_MICROSECONDS = 50000,
};

struct omr_cuda_context omr_cuda_gpu;

static bool set_heap(const struct omr_settings *settings, struct omr_error *err)
{
	if (!settings->heap_size ||
	    CUDA(err, cuCtxSetLimit, CU_LIMIT_MALLOC_HEAP_SIZE, settings->heap_size))
		return true;
	omr_error_prepend(err, "cannot honour LIBOMPTARGET_HEAP_SIZE=%" PRIu64 ": ",
			  settings->heap_size);
	return false;
}

static bool is_too_large(unsigned result)
{
	return result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_OUT_OF_MEMORY;
}

/*
 * Sizes the driver's printf buffer. Most kernels print nothing, so a smaller one is accepted, and
 * if the driver has room for none of the sizes, its default stays.
 */
static bool set_output_buffer(const struct omr_settings *settings, struct omr_error *err)
{
	uint64_t wanted =
		omr_min(settings->output_limit ? settings->output_limit : DEFAULT_OUTPUT_BUFFER,
			MAX_OUTPUT_BUFFER);
	size_t size = wanted;
	unsigned result;

	while (is_too_large(result = omr_cuda.cuCtxSetLimit(CU_LIMIT_PRINTF_FIFO_SIZE, size)) &&
	       size > MIN_OUTPUT_BUFFER)
		size /= 2;
	if (is_too_large(result) ? !CUDA(err, cuCtxGetLimit, &size, CU_LIMIT_PRINTF_FIFO_SIZE)
				 : !omr_cuda_check(result, "cuCtxSetLimit", err))
		return false;
	if (size < wanted)
		settings->log(OMR_LOG_NOTICE,
			      "The driver has room for only %s of one kernel's output; "
			      "beyond that, it drops the earliest",
			      omr_size_text(size).text);
	return true;
}

/* Sets the stack size that the program asked for, lowering `limit` until the driver accepts it. */
static bool request_stack(const struct omr_settings *settings, struct omr_stack_limit *limit,
			  struct omr_error *err)
{
	for (;;) {
		uint32_t size = omr_stack_limit_apply(settings, limit);
		unsigned result = omr_cuda.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, size);

		if (size <= OMR_STACK_DEFAULT || !is_too_large(result))
			return omr_cuda_check(result, "cuCtxSetLimit", err);
		limit->size = (size - size / 16) / 16 * 16;
		snprintf(limit->reason, sizeof(limit->reason), "the driver refused %" PRIu32, size);
	}
}

static bool set_stack(const struct omr_settings *settings, uint64_t threads, struct omr_error *err)
{
	size_t free_memory, total, stack;
	struct omr_stack_limit limit;

	if (!CUDA(err, cuMemGetInfo, &free_memory, &total))
		return false;
	limit = omr_stack_limit_nvidia(free_memory, threads);
	if (settings->stack_size && !request_stack(settings, &limit, err)) {
		omr_error_prepend(err, "cannot honour LIBOMPTARGET_STACK_SIZE=%" PRIu64 ": ",
				  settings->stack_size);
		return false;
	}
	omr_backend_warn_of_stack(settings, limit.size, limit.reason);
	if (!CUDA(err, cuCtxGetLimit, &stack, CU_LIMIT_STACK_SIZE))
		return false;
	omr_cuda_gpu.stack = (uint32_t)stack;
	/* A kernel's fixed scratch may exceed the stack limit: the driver grows the stacks. */
	omr_cuda_gpu.max_scratch =
		(uint32_t)omr_min(OMR_STACK_NVIDIA_MAX, free_memory / threads + stack);
	return true;
}

static bool open_stream(struct omr_error *err)
{
	unsigned result;
	void *word;

	if (!CUDA(err, cuMemAllocHost, &word, sizeof(*omr_cuda_gpu.kernel_ended)))
		return false;
	omr_cuda_gpu.kernel_ended = word;
	*omr_cuda_gpu.kernel_ended = 0;
	if (!CUDA(err, cuStreamCreate, &omr_cuda_gpu.stream, CU_STREAM_NON_BLOCKING))
		return false;
	result = omr_cuda.cuStreamWriteValue32(omr_cuda_gpu.stream, (uintptr_t)word, 0, 0);
	omr_cuda_gpu.writes_values = result == CUDA_SUCCESS;
	return result == CUDA_ERROR_NOT_SUPPORTED ||
	       (omr_cuda_check(result, "cuStreamWriteValue32", err) &&
		CUDA(err, cuStreamSynchronize, omr_cuda_gpu.stream));
}

static bool make_context(CUdevice device, const char *mode, CUcontext *context,
			 struct omr_error *err)
{
	unsigned result;

	if (strcmp(mode, "prohibited") == 0)
		return omr_fail(err, OMR_ERR_UNSUPPORTED,
				"the GPU's compute mode prohibits all use; the node's admin can "
				"change it with `nvidia-smi --compute-mode`");
	result = omr_cuda.cuDevicePrimaryCtxRetain(context, device);
	for (int i = 0; result == CUDA_ERROR_DEVICE_UNAVAILABLE && i < BUSY_RETRIES; i++) {
		usleep(BUSY_PAUSE_MICROSECONDS);
		result = omr_cuda.cuDevicePrimaryCtxRetain(context, device);
	}
	if (result == CUDA_ERROR_DEVICE_UNAVAILABLE && strcmp(mode, OMR_EXCLUSIVE_MODE) == 0)
		return omr_fail(err, OMR_ERR_BUSY,
				"the GPU is in exclusive mode, and another process has it (CUDA "
				"error %u)",
				result);
	return omr_cuda_check(result, "cuDevicePrimaryCtxRetain", err);
}

bool omr_driver_open(uint32_t index, const struct omr_settings *settings,
		     struct omr_gpu_properties *properties, struct omr_error *err)
{
	CUcontext context;

	omr_cuda_gpu = (struct omr_cuda_context){0};
	if (!CUDA(err, cuDeviceGet, &omr_cuda_gpu.device, (int)index) ||
	    !omr_driver_describe(index, properties, err) ||
	    !CUDA(err, cuDevicePrimaryCtxSetFlags, omr_cuda_gpu.device,
		  CU_CTX_SCHED_BLOCKING_SYNC) ||
	    !make_context(omr_cuda_gpu.device, properties->info.compute_mode, &context, err))
		return false;
	if (!CUDA(err, cuCtxSetCurrent, context) || !set_heap(settings, err) ||
	    !set_output_buffer(settings, err) ||
	    !set_stack(settings, omr_gpu_resident_threads(properties), err) || !open_stream(err)) {
		omr_driver_close();
		return false;
	}
	properties->imprecise_faults = !omr_cuda_gpu.writes_values;
	properties->clears = true;
	return true;
}

void omr_driver_close(void)
{
	for (size_t i = 0; i < OMR_QUEUE_DEPTH; i++) {
		const struct omr_cuda_slot *slot = &omr_cuda_gpu.slots[i];
		const CUevent events[] = {slot->start, slot->end, slot->copied};

		for (size_t j = 0; j < OMR_LENGTH(events); j++)
			if (events[j])
				omr_cuda.cuEventDestroy(events[j]);
	}
	if (omr_cuda_gpu.stream)
		omr_cuda.cuStreamDestroy(omr_cuda_gpu.stream);
	if (omr_cuda_gpu.kernel_ended)
		omr_driver_free_pinned(omr_cuda_gpu.kernel_ended);
	omr_cuda.cuDevicePrimaryCtxRelease(omr_cuda_gpu.device);
}

bool omr_driver_allocate(uint64_t size, uint64_t *address, struct omr_error *err)
{
	CUdeviceptr memory;

	if (!CUDA(err, cuMemAlloc, &memory, size))
		return false;
	*address = memory;
	return true;
}

uint64_t omr_driver_free_memory(void)
{
	size_t available, total;

	return omr_cuda.cuMemGetInfo(&available, &total) == CUDA_SUCCESS ? available : UINT64_MAX;
}

void omr_driver_free(uint64_t address)
{
	omr_cuda.cuMemFree(address);
}

bool omr_driver_allocate_pinned(size_t size, void **out, struct omr_error *err)
{
	return CUDA(err, cuMemAllocHost, out, size);
}

void omr_driver_free_pinned(void *memory)
{
	omr_cuda.cuMemFreeHost(memory);
}
