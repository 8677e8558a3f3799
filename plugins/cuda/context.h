/* The open NVIDIA GPU: its primary context, which stays current, and one stream. */
#ifndef OMR_PLUGINS_CUDA_CONTEXT_H
#define OMR_PLUGINS_CUDA_CONTEXT_H

#include "plugins/cuda/api.h"
#include "plugins/gpu/driver.h"

struct omr_cuda_slot {
	CUevent start, end; /* created on first use; only kernels record their start */
};

extern struct omr_cuda_context {
	CUdevice device;
	CUstream stream;
	uint32_t stack, max_scratch;
	struct omr_cuda_slot slots[OMR_QUEUE_DEPTH];
	/*
	 * The step of the last kernel that ended, which the stream writes to pinned memory. After a
	 * fault the driver cannot say which events had passed, but that memory stays readable.
	 */
	_Atomic uint32_t *kernel_ended;
	uint64_t kernel_queued; /* the step of the newest kernel */
	bool writes_values;	/* false if the driver cannot write `kernel_ended` */
} omr_cuda_gpu;

#endif
