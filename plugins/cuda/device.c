/* Reads the properties of an NVIDIA GPU, as far as that is possible without a CUDA context. */
#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/common/stack_limit.h"
#include "plugins/cuda/api.h"
#include "plugins/gpu/driver.h"
#include "proto/constants.h"

enum {
	/* These are stock libomptarget's defaults. */
	DEFAULT_THREADS = 128,
	DEFAULT_BLOCKS = 3200,
	/* Kernels read the global timer, which counts nanoseconds. */
	CLOCK_FREQUENCY = 1000000000,

	PARAMETER_LIMIT = 4096,
	LARGE_PARAMETER_LIMIT = 32764, /* from sm_70 and CUDA 12.1 */
	LARGE_PARAMETER_MAJOR = 7,
	LARGE_PARAMETER_DRIVER = 12010,
};

static void format_uuid(const char *prefix, const CUuuid *uuid, char *text)
{
	const unsigned char *bytes = (const unsigned char *)uuid;

	text = stpcpy(text, prefix);
	for (size_t i = 0; i < sizeof(*uuid); i++)
		text += sprintf(text,
				i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-%02x" : "%02x",
				bytes[i]);
}

/* Reads the name that CUDA_VISIBLE_DEVICES accepts. A MIG instance has a UUID of its own. */
static bool read_id(CUdevice device, struct omr_device_info *info, struct omr_error *err)
{
	CUuuid whole, own;

	if (!omr_cuda_check(omr_cuda.get_uuid_of_whole_gpu(&whole, device), "cuDeviceGetUuid",
			    err) ||
	    !CUDA(err, cuDeviceGetUuid, &own, device))
		return false;
	format_uuid(memcmp(&whole, &own, sizeof(own)) == 0 ? "GPU" : "MIG", &own, info->id);
	return true;
}

/* Sets info->driver. Only a file name, as in libcuda.so.590.48.01, has the release number. */
static void read_driver_version(struct omr_device_info *info)
{
	uint32_t major = info->cuda_version / 1000, minor = info->cuda_version % 1000 / 10;
	char path[PATH_MAX];
	Dl_info library;

	if (dladdr(*(void **)&omr_cuda.cuInit, &library) && realpath(library.dli_fname, path) &&
	    fnmatch("libcuda.so.[0-9][0-9][0-9].*", basename(path), 0) == 0)
		snprintf(info->driver, sizeof(info->driver), "%s (CUDA %u.%u)",
			 basename(path) + strlen("libcuda.so."), major, minor);
	else
		snprintf(info->driver, sizeof(info->driver), "CUDA %u.%u", major, minor);
}

static const char *mode_name(uint32_t mode)
{
	if (mode == CU_COMPUTEMODE_DEFAULT)
		return "default";
	return mode == CU_COMPUTEMODE_PROHIBITED ? "prohibited" : OMR_EXCLUSIVE_MODE;
}

bool omr_driver_describe(uint32_t index, struct omr_gpu_properties *out, struct omr_error *err)
{
	struct omr_gpu_properties gpu = {
		.info.is_gpu = true,
		.limits = {.default_threads = DEFAULT_THREADS,
			   .default_blocks = DEFAULT_BLOCKS,
			   .max_grid = UINT64_MAX},
		.clock_frequency = CLOCK_FREQUENCY,
	};
	struct omr_gpu_limits *limits = &gpu.limits;
	uint32_t major, minor, processors, threads_each, mode;
	const struct {
		unsigned attribute;
		uint32_t *value;
	} wanted[] = {
		{CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
		{CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
		{CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, &mode},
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
	CUdevice device;
	int version;

	if (!CUDA(err, cuDeviceGet, &device, (int)index))
		return false;
	for (size_t i = 0; i < OMR_LENGTH(wanted); i++)
		if (!CUDA(err, cuDeviceGetAttribute, (int *)wanted[i].value, wanted[i].attribute,
			  device))
			return false;
	if (!CUDA(err, cuDriverGetVersion, &version) ||
	    !CUDA(err, cuDeviceGetName, gpu.info.name, sizeof(gpu.info.name), device) ||
	    !CUDA(err, cuDeviceTotalMem, &gpu.info.memory, device) ||
	    !read_id(device, &gpu.info, err))
		return false;

	gpu.info.compute_units = processors;
	gpu.info.cuda_version = (uint32_t)version;
	read_driver_version(&gpu.info);
	snprintf(gpu.info.compute_mode, sizeof(gpu.info.compute_mode), "%s", mode_name(mode));
	snprintf(gpu.info.architecture, sizeof(gpu.info.architecture), "sm_%u%u", major, minor);
	limits->max_parameter_size =
		major >= LARGE_PARAMETER_MAJOR && version >= LARGE_PARAMETER_DRIVER
			? LARGE_PARAMETER_LIMIT
			: PARAMETER_LIMIT;
	gpu.resident_warps = (uint64_t)processors * threads_each / limits->warp_size;
	/* This assumes an idle GPU: asking what is free would take a context, and memory. */
	gpu.info.stack_cap =
		omr_stack_limit_nvidia(gpu.info.memory, omr_gpu_resident_threads(&gpu)).size;
	*out = gpu;
	return true;
}
