/* An open AMD GPU: its agent, one packet queue, and whatever fault has been reported. */
#ifndef OMR_PLUGINS_HSA_CONTEXT_H
#define OMR_PLUGINS_HSA_CONTEXT_H

#include <stdatomic.h>

#include "plugins/hsa/agent.h"

struct omr_hsa_slot {
	hsa_signal_t done; /* falls from 1 to 0; made on first use */
	bool is_copy;
	char *arguments;
	size_t argument_capacity;
};

struct omr_hsa_context {
	const struct omr_settings *settings;
	struct omr_hsa_agent agent;
	uint64_t tick_frequency; /* of time stamps and time-outs */
	hsa_queue_t *queue;
	struct omr_hsa_slot slots[OMR_QUEUE_DEPTH];
	uint32_t lowest_stack_limit; /* the lowest stack cap that the user has heard of */

	/* The runtime reports faults on a thread of its own. The first one counts. */
	atomic_flag fault_claimed;
	atomic_bool lost; /* set once `fault` is complete */
	struct omr_error fault;
};

static inline struct omr_hsa_context *omr_hsa_context_of(struct omr_driver *driver)
{
	return (struct omr_hsa_context *)driver;
}

/* Records a fault, from any thread. */
void omr_hsa_record_fault(struct omr_hsa_context *hsa, const struct omr_error *fault);
/* Fails with the fault, if there has been one. */
bool omr_hsa_check_alive(const struct omr_hsa_context *hsa, struct omr_error *err);

/* Host memory that the GPU can reach. */
bool omr_hsa_allocate_host(struct omr_hsa_context *hsa, hsa_amd_memory_pool_t pool, size_t size,
			   void **out, struct omr_error *err);
/* Frees host or device memory. Does nothing with NULL, or after a fault. */
void omr_hsa_free(const struct omr_hsa_context *hsa, void *memory);

/* The stack cap for one wave size. Tells the user, once, if it is less than they asked for. */
struct omr_stack_limit omr_hsa_apply_stack_limit(struct omr_hsa_context *hsa, uint32_t wave_size);

#endif
