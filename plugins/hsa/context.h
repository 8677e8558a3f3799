/* The open AMD GPU: one packet queue, and whatever fault has been reported. */
#ifndef OMR_PLUGINS_HSA_CONTEXT_H
#define OMR_PLUGINS_HSA_CONTEXT_H

#include <stdatomic.h>

#include "plugins/hsa/agent.h"

struct omr_hsa_slot {
	hsa_signal_t done; /* falls from 1 to 0 when the step ends; created on first use */
	bool is_copy;
	char *arguments;
	size_t argument_capacity;
};

extern struct omr_hsa_context {
	const struct omr_settings *settings;
	uint64_t tick_frequency; /* ticks per second, in time stamps and timeouts */
	hsa_queue_t *queue;
	struct omr_hsa_slot slots[OMR_QUEUE_DEPTH];
	uint32_t lowest_stack_limit; /* the lowest applied so far; only a lower one warns again */

	/* The HSA runtime reports faults on a thread of its own. Only the first is kept. */
	atomic_flag fault_claimed;
	atomic_bool lost; /* set once `fault` is complete */
	struct omr_error fault;
} omr_hsa_gpu;

/* Records a fault, unless there has been one. Any thread may call this. */
void omr_hsa_record_fault(const struct omr_error *fault);
/* Fails with the GPU's recorded fault, if it has had one. */
bool omr_hsa_check_alive(struct omr_error *err);

/* Allocates host memory that the GPU can access. */
bool omr_hsa_allocate_host(hsa_amd_memory_pool_t pool, size_t size, void **out,
			   struct omr_error *err);
/* Frees host or device memory. Does nothing with NULL, or after a fault. */
void omr_hsa_free(void *memory);

/* Returns the stack limit for a wave size. Warns once if the program asked for more. */
struct omr_stack_limit omr_hsa_apply_stack_limit(uint32_t wave_size);

#endif
