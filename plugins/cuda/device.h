/* Reads the properties of an NVIDIA GPU, as far as that is possible without a CUDA context. */
#ifndef OMR_PLUGINS_CUDA_DEVICE_H
#define OMR_PLUGINS_CUDA_DEVICE_H

#include "plugins/cuda/api.h"
#include "plugins/gpu/driver.h"

bool omr_cuda_read_properties(CUdevice device, struct omr_gpu_properties *out,
			      struct omr_error *err);

static inline uint64_t omr_cuda_resident_threads(const struct omr_gpu_properties *properties)
{
	return properties->resident_warps * properties->limits.warp_size;
}

#endif
