#include "plugins/cuda/api.h"

#include "plugins/gpu/driver.h"
#include "plugins/gpu/library.h"

struct omr_cuda_api omr_cuda;

#define IMPORT(name, suffix, parameters) {#name #suffix, &omr_cuda.name},
static const struct omr_import imports[] = {OMR_CUDA_CALLS(IMPORT)};

/* After one of these, every call in the process fails the same way. */
static bool is_fault(unsigned result)
{
	return result == CUDA_ERROR_ECC_UNCORRECTABLE || result == CUDA_ERROR_ILLEGAL_ADDRESS ||
	       result == CUDA_ERROR_LAUNCH_TIMEOUT || result == CUDA_ERROR_ASSERT ||
	       (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

void omr_cuda_describe_failure(unsigned result, const char *call, struct omr_error *err)
{
	const char *text;

	if (omr_cuda.cuGetErrorString(result, &text) != CUDA_SUCCESS)
		text = "unknown error";
	if (is_fault(result))
		omr_error_set(err, OMR_FAULT, "the GPU faulted: %s (CUDA error %u)", text, result);
	else
		omr_error_set(err, result == CUDA_ERROR_OUT_OF_MEMORY ? OMR_NO_MEMORY : OMR_SYSTEM,
			      "%s failed: %s (CUDA error %u)", call, text, result);
}

bool omr_driver_count(uint32_t *count, struct omr_error *err)
{
	unsigned result;
	int devices = 0;

	if (!omr_library_import("libcuda.so.1", "NVIDIA's driver, version 515 or later", imports,
				OMR_LENGTH(imports), err))
		return false;
	result = omr_cuda.cuInit(0);
	if (result != CUDA_ERROR_NO_DEVICE &&
	    (!omr_cuda_check(result, "cuInit", err) || !CUDA(err, cuDeviceGetCount, &devices)))
		return false;
	if (devices <= 0)
		return omr_fail(
			err, OMR_UNSUPPORTED,
			"no device: NVIDIA's driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
	*count = (uint32_t)devices;
	return true;
}
