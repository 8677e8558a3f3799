/* Describing and opening an NVIDIA GPU, and its memory. */
#include "plugins/cuda/context.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "plugins/gpu/stack.h"

enum {
	/* Stock libomptarget's. */
	DEFAULT_THREADS = 128,
	DEFAULT_BLOCKS = 3200,
	/* Kernels read the global timer, which counts nanoseconds. */
	CLOCK_FREQUENCY = 1000000000,

	PARAMETER_LIMIT = 4096,
	LARGE_PARAMETER_LIMIT = 32764, /* from sm_70 and CUDA 12.1 */
	LARGE_PARAMETER_MAJOR = 7,
	LARGE_PARAMETER_DRIVER = 12010,
};

static uint64_t resident_threads(const struct omr_gpu_properties *properties)
{
	return properties->resident_warps * properties->limits.warp_size;
}

static bool read_properties(CUdevice device, struct omr_gpu_properties *out, struct omr_error *err)
{
	struct omr_gpu_properties gpu = {
		.limits = {.default_threads = DEFAULT_THREADS,
			   .default_blocks = DEFAULT_BLOCKS,
			   .max_grid = UINT64_MAX},
		.clock_frequency = CLOCK_FREQUENCY,
	};
	struct omr_gpu_limits *limits = &gpu.limits;
	uint32_t major, minor, processors, threads_each;
	const struct {
		unsigned attribute;
		uint32_t *value;
	} wanted[] = {
		{CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
		{CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
		{CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &processors},
		{CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, &threads_each},
		{CU_DEVICE_ATTRIBUTE_WARP_SIZE, &limits->warp_size},
		{CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &limits->max_threads},
		{CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, &limits->max_block[0]},
		{CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, &limits->max_block[1]},
		{CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, &limits->max_block[2]},
		{CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &limits->max_blocks[0]},
		{CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, &limits->max_blocks[1]},
		{CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, &limits->max_blocks[2]},
		{CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &limits->max_shared_memory},
	};
	int version;

	for (size_t i = 0; i < OMR_LENGTH(wanted); i++)
		if (!CUDA(err, cuDeviceGetAttribute, (int *)wanted[i].value, wanted[i].attribute,
			  device))
			return false;
	if (!CUDA(err, cuDriverGetVersion, &version) ||
	    !CUDA(err, cuDeviceGetName, gpu.info.name, sizeof(gpu.info.name), device) ||
	    !CUDA(err, cuDeviceTotalMem, &gpu.info.memory, device))
		return false;

	snprintf(gpu.info.architecture, sizeof(gpu.info.architecture), "sm_%u%u", major, minor);
	limits->max_parameter_size =
		major >= LARGE_PARAMETER_MAJOR && version >= LARGE_PARAMETER_DRIVER
			? LARGE_PARAMETER_LIMIT
			: PARAMETER_LIMIT;
	gpu.resident_warps = (uint64_t)processors * threads_each / limits->warp_size;
	/* That of an idle GPU: learning what is free would take a context, and memory. */
	gpu.info.stack_cap = omr_stack_cap_nvidia(gpu.info.memory, resident_threads(&gpu)).size;
	*out = gpu;
	return true;
}

bool omr_driver_describe(uint32_t index, struct omr_device_info *info, struct omr_error *err)
{
	struct omr_gpu_properties properties;
	CUdevice device;

	if (!CUDA(err, cuDeviceGet, &device, (int)index) ||
	    !read_properties(device, &properties, err))
		return false;
	*info = properties.info;
	return true;
}

static bool set_heap(const struct omr_settings *settings, struct omr_error *err)
{
	if (!settings->heap_size ||
	    CUDA(err, cuCtxSetLimit, CU_LIMIT_MALLOC_HEAP_SIZE, settings->heap_size))
		return true;
	omr_error_prepend(err, "cannot honour LIBOMPTARGET_HEAP_SIZE=%" PRIu64 ": ",
			  settings->heap_size);
	return false;
}

static bool set_stack(struct omr_driver *driver, const struct omr_settings *settings,
		      uint64_t threads, struct omr_error *err)
{
	size_t free_memory, total, stack;
	struct omr_stack_cap cap;

	if (!CUDA(err, cuMemGetInfo, &free_memory, &total))
		return false;
	cap = omr_stack_cap_nvidia(free_memory, threads);
	omr_stack_announce(settings, &cap);
	if (settings->stack_size &&
	    !CUDA(err, cuCtxSetLimit, CU_LIMIT_STACK_SIZE, omr_stack_grant(settings, &cap))) {
		omr_error_prepend(err, "cannot honour LIBOMPTARGET_STACK_SIZE=%" PRIu64 ": ",
				  settings->stack_size);
		return false;
	}
	if (!CUDA(err, cuCtxGetLimit, &stack, CU_LIMIT_STACK_SIZE))
		return false;
	driver->stack = (uint32_t)stack;
	/* What a kernel is known to need may go beyond the budget: the driver grows the stacks. */
	driver->max_scratch =
		(uint32_t)omr_min(OMR_STACK_NVIDIA_MAX, free_memory / threads + stack);
	return true;
}

static bool open_stream(struct omr_driver *driver, struct omr_error *err)
{
	void *word;

	if (!omr_driver_allocate_pinned(driver, sizeof(*driver->kernel_ended), &word, err))
		return false;
	driver->kernel_ended = word;
	*driver->kernel_ended = 0;
	return CUDA(err, cuStreamCreate, &driver->stream, CU_STREAM_NON_BLOCKING);
}

bool omr_driver_open(uint32_t index, const struct omr_settings *settings, struct omr_driver **out,
		     struct omr_gpu_properties *properties, struct omr_error *err)
{
	struct omr_driver *driver = calloc(1, sizeof(*driver));
	CUcontext context;

	if (!driver)
		return omr_fail_memory(err);
	if (!CUDA(err, cuDeviceGet, &driver->device, (int)index) ||
	    !read_properties(driver->device, properties, err) ||
	    !CUDA(err, cuDevicePrimaryCtxSetFlags, driver->device, CU_CTX_SCHED_BLOCKING_SYNC) ||
	    !CUDA(err, cuDevicePrimaryCtxRetain, &context, driver->device)) {
		free(driver);
		return false;
	}
	if (!CUDA(err, cuCtxSetCurrent, context) || !set_heap(settings, err) ||
	    !set_stack(driver, settings, resident_threads(properties), err) ||
	    !open_stream(driver, err)) {
		omr_driver_close(driver);
		return false;
	}
	*out = driver;
	return true;
}

void omr_driver_close(struct omr_driver *driver)
{
	for (size_t i = 0; i < OMR_QUEUE_DEPTH; i++) {
		if (driver->slots[i].start)
			omr_cuda.cuEventDestroy(driver->slots[i].start);
		if (driver->slots[i].end)
			omr_cuda.cuEventDestroy(driver->slots[i].end);
	}
	if (driver->stream)
		omr_cuda.cuStreamDestroy(driver->stream);
	if (driver->kernel_ended)
		omr_driver_free_pinned(driver, driver->kernel_ended);
	omr_cuda.cuDevicePrimaryCtxRelease(driver->device);
	free(driver);
}

bool omr_driver_allocate(struct omr_driver *driver, uint64_t size, uint64_t *address,
			 struct omr_error *err)
{
	CUdeviceptr memory;

	(void)driver;
	if (!CUDA(err, cuMemAlloc, &memory, size))
		return false;
	*address = memory;
	return true;
}

void omr_driver_free(struct omr_driver *driver, uint64_t address)
{
	(void)driver;
	omr_cuda.cuMemFree(address);
}

bool omr_driver_allocate_pinned(struct omr_driver *driver, size_t size, void **out,
				struct omr_error *err)
{
	(void)driver;
	return CUDA(err, cuMemAllocHost, out, size);
}

void omr_driver_free_pinned(struct omr_driver *driver, void *memory)
{
	(void)driver;
	omr_cuda.cuMemFreeHost(memory);
}
