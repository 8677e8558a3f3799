#include "plugins/cuda/api.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "core/util/units.h"
#include "plugins/cuda/device_files.h"
#include "plugins/gpu/driver.h"

#define MAKE_DEVICE_FILES "run `nvidia-modprobe -u -c 0` and `nvidia-smi -L` as root"

struct omr_cuda_api omr_cuda;

/* Kubernetes mounts the driver in /usr/local/nvidia, which need not be on the loader's path. */
static const struct omr_dynamic_api_search_dir search_dirs[] = {
	OMR_DEFAULT_SEARCH_PATH,
	{NULL, "/usr/local/nvidia/lib64"},
	{NULL, "/usr/local/nvidia/lib"},
};

#define IMPORT(name, suffix, parameters) {#name #suffix, &omr_cuda.name},
static const struct omr_dynamic_api_symbol imports[] = {
	{"cuDeviceGetUuid", &omr_cuda.get_uuid_of_whole_gpu}, OMR_CUDA_CALLS(IMPORT)};

const struct omr_dynamic_api omr_cuda_library = {
	.backend = "cuda",
	.soname = "libcuda.so.1",
	.product = "NVIDIA's driver, version 515 or later",
	.search_dirs = search_dirs,
	.search_dir_count = OMR_LENGTH(search_dirs),
	.imports = imports,
	.import_count = OMR_LENGTH(imports),
};

/* Returns true if, after this result, every call in the process fails in the same way. */
static bool is_fault(unsigned result)
{
	switch (result) {
	case CUDA_ERROR_ECC_UNCORRECTABLE:
	case CUDA_ERROR_NVLINK_UNCORRECTABLE:
	case CUDA_ERROR_CONTAINED:
	case CUDA_ERROR_ILLEGAL_ADDRESS:
	case CUDA_ERROR_LAUNCH_TIMEOUT:
	case CUDA_ERROR_ASSERT:
	case CUDA_ERROR_TENSOR_MEMORY_LEAK:
	case CUDA_ERROR_MPS_CLIENT_TERMINATED:
	case CUDA_ERROR_EXTERNAL_DEVICE:
		return true;
	default:
		return result >= CUDA_ERROR_HARDWARE_STACK_ERROR &&
		       result <= CUDA_ERROR_LAUNCH_FAILED;
	}
}

bool omr_cuda_check(unsigned result, const char *call, struct omr_error *err)
{
	const char *text;

	if (result == CUDA_SUCCESS)
		return true;
	if (omr_cuda.cuGetErrorString(result, &text) != CUDA_SUCCESS)
		text = "unknown error";
	if (is_fault(result))
		return omr_fail(err, OMR_ERR_FAULT, "the GPU faulted: %s (CUDA error %u)", text,
				result);
	return omr_fail(err,
			result == CUDA_ERROR_OUT_OF_MEMORY ? OMR_ERR_NO_MEMORY : OMR_ERR_SYSTEM,
			"%s failed: %s (CUDA error %u)", call, text, result);
}

/* The only device that the driver was told to show, or NULL. */
static const char *selected;

/* Replaces or extends the error of a failed cuInit with its remedy. Returns false. */
static bool fail_to_start(unsigned result, struct omr_error *err)
{
	const char *missing = omr_cuda_missing_device_file();
	struct rlimit addresses;

	if (missing)
		return omr_fail(err, OMR_ERR_SYSTEM,
				"%s is missing, and the server cannot make it; " MAKE_DEVICE_FILES,
				missing);
	if (result == CUDA_ERROR_NO_DEVICE && selected)
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"NVIDIA's driver does not find %s, which it had listed; check `nvidia-smi -L`",
			selected);
	if (result == CUDA_ERROR_NO_DEVICE)
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"no device: NVIDIA's driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
	if (result == CUDA_ERROR_UNKNOWN)
		omr_error_append(
			err,
			"; check that this user can open /dev/nvidia-uvm, or " MAKE_DEVICE_FILES);
	else if (result == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)
		omr_error_append(err, "; if the driver has been upgraded, reboot the node");
	else if (result == CUDA_ERROR_OUT_OF_MEMORY && getrlimit(RLIMIT_AS, &addresses) == 0 &&
		 addresses.rlim_cur != RLIM_INFINITY)
		omr_error_append(err,
				 "; the driver reserves over 12 GiB of addresses, so raise the "
				 "server's `ulimit -v` of %s",
				 omr_size_text(addresses.rlim_cur).text);
	return false;
}

uint32_t omr_driver_select(uint32_t index, const char *device_id)
{
	if (!device_id || setenv("CUDA_VISIBLE_DEVICES", device_id, true))
		return index;
	selected = device_id;
	return 0;
}

bool omr_driver_count(uint32_t *count, struct omr_error *err)
{
	unsigned result;
	int devices = 0;

	if (!omr_dynamic_api_import(&omr_cuda_library, err))
		return false;
	result = omr_cuda.cuInit(0);
	if (!omr_cuda_check(result, "cuInit", err))
		return fail_to_start(result, err);
	if (!CUDA(err, cuDeviceGetCount, &devices))
		return false;
	if (devices <= 0)
		return fail_to_start(CUDA_ERROR_NO_DEVICE, err);
	*count = (uint32_t)devices;
	return true;
}
