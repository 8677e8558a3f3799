/* An open NVIDIA GPU: its primary context, which stays current, and one stream. */
#ifndef OMR_PLUGINS_CUDA_CONTEXT_H
#define OMR_PLUGINS_CUDA_CONTEXT_H

#include "plugins/cuda/api.h"
#include "plugins/gpu/driver.h"

struct omr_cuda_slot {
	CUevent start, end; /* made on first use; only kernels record their start */
};

struct omr_cuda_context {
	CUdevice device;
	CUstream stream;
	uint32_t stack, max_scratch;
	struct omr_cuda_slot slots[OMR_QUEUE_DEPTH];
	/*
	 * After a fault the driver no longer says which events had passed. So the stream also
	 * writes the step of each kernel that ends here, in pinned memory, which stays readable.
	 */
	_Atomic uint32_t *kernel_ended;
	uint64_t kernel_queued; /* the step of the newest kernel */
	bool writes_values;	/* some drivers cannot, and then `kernel_ended` stays 0 */
};

static inline struct omr_cuda_context *omr_cuda_context_of(struct omr_driver *driver)
{
	return (struct omr_cuda_context *)driver;
}

#endif
