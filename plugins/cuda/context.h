/* The open NVIDIA GPU: its primary context, which stays current, and one stream. */
#ifndef OMR_PLUGINS_CUDA_CONTEXT_H
#define OMR_PLUGINS_CUDA_CONTEXT_H

#include "plugins/cuda/api.h"
#include "plugins/gpu/driver.h"

/* What the stream keeps for one step. Events are created on first use. */
struct omr_cuda_slot {
	CUevent start, end; /* around the batch of kernels that the step begins */
	CUevent copied;
	uint64_t first,
		last; /* a kernel's batch, whose `last` is 0 while it is open; 0 for a copy */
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
	uint64_t kernel_queued;			    /* the step of the newest kernel */
	const struct omr_gpu_function *last_kernel; /* that of the step `kernel_queued` */
	uint64_t open_batch; /* the first step of the batch that has no end yet, or 0 */
	uint64_t done;	     /* the last step whose event is known to have passed */
	uint64_t share;	     /* each kernel's time, in the batch that was timed last */
	bool writes_values;  /* false if the driver cannot write `kernel_ended` */
} omr_cuda_gpu;

#endif
