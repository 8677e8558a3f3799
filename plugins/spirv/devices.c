/* Finds the OpenCL devices that can run SPIR-V images, GPUs first, and reads their properties. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "plugins/spirv/device.h"

enum {
	MAX_DEVICES = 64, /* also bounds the platforms */
	MAX_THREADS = 1024,
	DEFAULT_THREADS = 256,
	TEAMS_PER_UNIT = 4,
	MIN_DEFAULT_TEAMS = 16, /* programs written for GPUs count on more than a few */
	MAX_TEAMS = 1 << 16,
	MAX_STACK = 256 << 20,
};

struct device_list {
	cl_device_id at[MAX_DEVICES];
	uint32_t count;
};

/* Reads a device's property. Leaves `value` as it is if the device lacks the property. */
#define GET_INFO(device, parameter, value) \
	omr_cl.GetDeviceInfo(device, parameter, sizeof(value), &(value), NULL)

static const char *missing_feature(cl_device_id device)
{
	cl_device_svm_capabilities sharing = 0;
	cl_uint address_bits = 0;
	size_t largest_variable = 0;
	char languages[1024] = "";

	GET_INFO(device, CL_DEVICE_IL_VERSION, languages);
	GET_INFO(device, CL_DEVICE_SVM_CAPABILITIES, sharing);
	GET_INFO(device, CL_DEVICE_ADDRESS_BITS, address_bits);
	GET_INFO(device, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, largest_variable);
	if (!strstr(languages, "SPIR-V"))
		return "SPIR-V";
	if (!(sharing & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) || address_bits != 64)
		return "64-bit shared virtual memory";
	return largest_variable ? NULL : "program-scope variables";
}

/* Adds the usable devices to `found`, and appends to `err` what each other device lacks. */
static void add_devices(cl_device_type types, struct device_list *found, struct omr_error *err)
{
	cl_platform_id platforms[MAX_DEVICES];
	cl_uint platform_count = 0;

	omr_cl.GetPlatformIDs(MAX_DEVICES, platforms, &platform_count);
	for (cl_uint p = 0; p < omr_min(platform_count, MAX_DEVICES); p++) {
		cl_device_id devices[MAX_DEVICES];
		cl_uint count = 0;

		omr_cl.GetDeviceIDs(platforms[p], types, MAX_DEVICES, devices, &count);
		for (cl_uint i = 0; i < omr_min(count, MAX_DEVICES) && found->count < MAX_DEVICES;
		     i++) {
			const char *missing = missing_feature(devices[i]);
			char name[256] = "a device";

			GET_INFO(devices[i], CL_DEVICE_NAME, name);
			if (missing)
				omr_error_append(err, "\n%s lacks %s", name, missing);
			else
				found->at[found->count++] = devices[i];
		}
	}
}

static bool find_devices(uint32_t asked, struct device_list *found, struct omr_error *err)
{
	bool only_gpus = asked == OMR_ONLY_GPUS;

	if (!omr_dynamic_api_import(&omr_cl_library, err))
		return false;
	found->count = 0;
	omr_error_set(
		err, OMR_ERR_UNSUPPORTED, "%s",
		only_gpus
			? "no OpenCL GPU takes SPIR-V; for a CPU, add --backend spirv"
			: "no OpenCL device takes SPIR-V; install a driver such as PoCL 7, and set OCL_ICD_VENDORS if it is not in /etc/OpenCL/vendors");
	add_devices(CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR, found, err);
	if (!only_gpus)
		add_devices(CL_DEVICE_TYPE_CPU, found, err);
	if (found->count && !only_gpus && asked > found->count)
		return omr_fail(err, OMR_ERR_INVALID,
				"%" PRIu32 " devices were asked for, but OpenCL shows %" PRIu32,
				asked, found->count);
	return found->count;
}

bool omr_spirv_count(uint32_t asked, uint32_t *count, struct omr_error *err)
{
	struct device_list found;

	if (!find_devices(asked, &found, err))
		return false;
	*count = asked && asked != OMR_ONLY_GPUS ? asked : found.count;
	return true;
}

static struct omr_gpu_limits limits_of(cl_device_id device)
{
	size_t group = 1;
	cl_uint units = 1;

	GET_INFO(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, group);
	GET_INFO(device, CL_DEVICE_MAX_COMPUTE_UNITS, units);
	return (struct omr_gpu_limits){
		.default_threads = (uint32_t)omr_min(group, DEFAULT_THREADS),
		.default_blocks =
			(uint32_t)omr_max((uint64_t)units * TEAMS_PER_UNIT, MIN_DEFAULT_TEAMS),
		.max_threads = (uint32_t)omr_min(group, MAX_THREADS),
		.max_blocks = {MAX_TEAMS},
		.max_grid = UINT32_MAX,
		/* PoCL accepts far more than it reports, so the check is left to the driver. */
		.max_parameter_size = UINT32_MAX,
	};
}

bool omr_spirv_select(uint32_t index, struct omr_error *err)
{
	struct device_list found = {0};
	char name[1024] = "OpenCL device", driver[1024] = "";
	cl_device_type type = 0;

	if (!find_devices(index + 1, &found, err))
		return false;
	omr_cl_device = (struct omr_cl_device){.id = found.at[index],
					       .info.architecture = OMR_SPIRV_ARCHITECTURE};
	omr_cl_device.limits = limits_of(omr_cl_device.id);
	GET_INFO(omr_cl_device.id, CL_DEVICE_NAME, name);
	GET_INFO(omr_cl_device.id, CL_DEVICE_GLOBAL_MEM_SIZE, omr_cl_device.info.memory);
	GET_INFO(omr_cl_device.id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, omr_cl_device.largest_buffer);
	GET_INFO(omr_cl_device.id, CL_DEVICE_MAX_COMPUTE_UNITS, omr_cl_device.info.compute_units);
	GET_INFO(omr_cl_device.id, CL_DEVICE_TYPE, type);
	GET_INFO(omr_cl_device.id, CL_DRIVER_VERSION, driver);
	omr_cl_device.info.is_gpu = type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR);
	snprintf(omr_cl_device.info.driver, sizeof(omr_cl_device.info.driver), "%s", driver);
	snprintf(omr_cl_device.info.name, sizeof(omr_cl_device.info.name), "%s", name);
	/* The largest team must fit in one buffer, with room to spare. */
	omr_cl_device.info.stack_cap =
		omr_min(omr_cl_device.largest_buffer / 2 / DEFAULT_THREADS, MAX_STACK);
	return true;
}

bool omr_spirv_describe(uint32_t index, struct omr_device_info *info, struct omr_error *err)
{
	if (!omr_spirv_select(index, err))
		return false;
	*info = omr_cl_device.info;
	return true;
}
