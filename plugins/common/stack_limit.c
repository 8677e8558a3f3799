#include "plugins/common/stack_limit.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/util/array.h"

/* ROCr's limits on the scratch memory of one wave. They are below the hardware's. */
enum {
	WAVE_SCRATCH = 8387584,
	WIDE_WAVE_SCRATCH = 67106816,
};

enum {
	NVIDIA_STACK_ALIGNMENT = 16
};

/* A processor's name is its generation and two more characters: gfx90a, gfx1201. */
static bool is_gfx12_or_later(const char *architecture)
{
	return strcspn(architecture, ":") == strlen("gfx1200") &&
	       strncmp(architecture, "gfx12", strlen("gfx12")) >= 0;
}

struct omr_stack_limit omr_stack_limit_amd(const char *architecture, uint32_t wave_size,
					   bool wide_scratch)
{
	bool capable = is_gfx12_or_later(architecture);
	uint32_t wave = capable && wide_scratch ? WIDE_WAVE_SCRATCH : WAVE_SCRATCH;
	struct omr_stack_limit limit = {.size = wave / wave_size};

	snprintf(limit.reason, sizeof(limit.reason),
		 "%.*s%s allows %" PRIu32 " bytes for a wave of %" PRIu32 " threads",
		 (int)strcspn(architecture, ":"), architecture,
		 capable && !wide_scratch ? " with this version of ROCm" : "", wave, wave_size);
	return limit;
}

struct omr_stack_limit omr_stack_limit_nvidia(uint64_t free_memory, uint64_t resident_threads)
{
	struct omr_stack_limit limit = {OMR_STACK_NVIDIA_MAX,
					"NVIDIA GPUs allow no more for a thread"};
	uint64_t share = free_memory / 2 / resident_threads;

	if (share < limit.size) {
		limit.size = (uint32_t)(share - share % NVIDIA_STACK_ALIGNMENT);
		snprintf(limit.reason, sizeof(limit.reason),
			 "the stacks of %" PRIu64 " resident threads may take half of the %" PRIu64
			 " MiB that are free",
			 resident_threads, free_memory >> 20);
	}
	return limit;
}

uint32_t omr_stack_limit_apply(const struct omr_settings *settings,
			       const struct omr_stack_limit *limit)
{
	return (uint32_t)omr_min(settings->stack_size ? settings->stack_size : OMR_STACK_DEFAULT,
				 limit->size);
}
