/* The limits of a GPU and the needs of a loaded kernel, in terms that suit every vendor. */
#ifndef OMR_PLUGINS_COMMON_LIMITS_H
#define OMR_PLUGINS_COMMON_LIMITS_H

#include "core/image/gpu.h"

enum {
	OMR_DIMENSIONS = 3
};

struct omr_gpu_limits {
	uint32_t warp_size;
	uint32_t default_threads, default_blocks;
	uint32_t max_threads; /* in one thread block, over all dimensions */
	uint32_t max_block[OMR_DIMENSIONS], max_blocks[OMR_DIMENSIONS];
	uint64_t max_grid; /* blocks times threads, along any one dimension */
	uint32_t max_shared_memory;
	uint32_t max_parameter_size;
};

/* What a loaded kernel needs, according to the driver. The image may state other values. */
struct omr_gpu_needs {
	uint32_t max_threads; /* the most that the kernel's use of registers allows */
	uint32_t shared_memory;
	uint32_t scratch;     /* bytes for each thread, without any dynamic stack */
	uint32_t max_scratch; /* the most scratch that this device can give this kernel */
	uint32_t stack;	      /* bytes of stack that each thread gets */
};

#endif
