/* Computes how much stack, or scratch memory, one GPU thread can have. All sizes are in bytes. */
#ifndef OMR_PLUGINS_COMMON_STACK_LIMIT_H
#define OMR_PLUGINS_COMMON_STACK_LIMIT_H

#include "plugins/backend.h"

enum {
	OMR_STACK_DEFAULT = 1024,      /* as in HIP and CUDA */
	OMR_STACK_NVIDIA_MAX = 523712, /* of a thread's 512 KiB, the driver keeps the rest */
};

struct omr_stack_limit {
	uint32_t size;
	char reason[192];
};

/*
 * Returns an AMD GPU's limit. `architecture` begins like "gfx90a". `wide_scratch` says that the HSA
 * runtime is new enough to give gfx12 and later their larger limit.
 */
struct omr_stack_limit omr_stack_limit_amd(const char *architecture, uint32_t wave_size,
					   bool wide_scratch);
/* Returns an NVIDIA GPU's limit. The driver reserves a stack for every resident thread. */
struct omr_stack_limit omr_stack_limit_nvidia(uint64_t free_memory, uint64_t resident_threads);

/* Returns the stack size that the program asked for, or else the default, within the limit. */
uint32_t omr_stack_limit_apply(const struct omr_settings *settings,
			       const struct omr_stack_limit *limit);

#endif
