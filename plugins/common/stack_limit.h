/* How much stack, or scratch memory, one GPU thread can have. All sizes are in bytes. */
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

/* `architecture` begins like "gfx90a". Only some runtimes allow gfx12 its `wide_scratch`. */
struct omr_stack_limit omr_stack_limit_amd(const char *architecture, uint32_t wave_size,
					   bool wide_scratch);
/* The driver sets a stack aside for every thread that the device can hold. */
struct omr_stack_limit omr_stack_limit_nvidia(uint64_t free_memory, uint64_t resident_threads);

/* What the program asked for, or else the default, within the cap. */
uint32_t omr_stack_limit_apply(const struct omr_settings *settings,
			       const struct omr_stack_limit *limit);
/* Tells the user if that is less than they asked for. */
void omr_stack_limit_warn(const struct omr_settings *settings, const struct omr_stack_limit *limit);

#endif
