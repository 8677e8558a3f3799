/* What a GPU can do, and what a loaded kernel asks of it, in terms that suit both vendors. */
#ifndef OMR_PLUGINS_COMMON_LIMITS_H
#define OMR_PLUGINS_COMMON_LIMITS_H

#include "core/image/gpu.h"

enum {
	OMR_DIMENSIONS = 3
};

struct omr_gpu_limits {
	uint32_t warp_size;
	uint32_t default_threads, default_blocks;
	uint32_t max_threads; /* of a block, in all */
	uint32_t max_block[OMR_DIMENSIONS], max_blocks[OMR_DIMENSIONS];
	uint64_t max_grid; /* blocks times threads, along any one dimension */
	uint32_t max_shared_memory;
	uint32_t max_parameter_size;
};

/* The driver has the last word, so these may differ from what the image says. */
struct omr_gpu_needs {
	uint32_t max_threads; /* as many as its registers allow */
	uint32_t shared_memory;
	uint32_t scratch;     /* for each thread, without any dynamic stack */
	uint32_t max_scratch; /* the most that this device can give this kernel */
	uint32_t stack;	      /* what each thread gets */
};

#endif
