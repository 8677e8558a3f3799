/* Finds an AMD GPU (an "agent" in HSA), its limits and its memory pools. */
#ifndef OMR_PLUGINS_HSA_AGENT_H
#define OMR_PLUGINS_HSA_AGENT_H

#include "plugins/common/stack_limit.h"
#include "plugins/gpu/driver.h"
#include "plugins/hsa/api.h"

/* The GPU that omr_driver_describe() has last described. */
extern struct omr_hsa_agent {
	hsa_agent_t handle;
	hsa_amd_memory_pool_t device_pool;
	hsa_amd_memory_pool_t pinned_pool, argument_pool; /* in the host's memory */
	struct omr_gpu_properties properties;
	bool wide_scratch;
} omr_hsa_agent;

struct omr_stack_limit omr_hsa_agent_stack_limit(uint32_t wave_size);

#endif
