/*
 * Submits steps to an AMD GPU. Kernels are packets in a queue, but copies run on other engines. A
 * kernel waits for a kernel by its barrier bit; any other pair is ordered by the earlier's signal.
 */
#include <sched.h>
#include <string.h>

#include "plugins/hsa/context.h"

enum {
	ARGUMENT_GRANULARITY = 4096,
	FAULT_CHECKS_PER_SECOND = 50, /* a kernel that faults never lowers its signal */
	FIRST_FORMAT_WITH_GEOMETRY = 5,
};

/* The start of the implicit arguments, from code object v5. A kernel may have fewer, or none. */
struct implicit_arguments {
	uint32_t blocks[OMR_DIMENSIONS];
	uint16_t threads[OMR_DIMENSIONS];
	uint8_t unused_18[46];
	uint16_t dimensions;
	uint8_t unused_66[54];
	uint32_t shared_memory;
};
_Static_assert(offsetof(struct implicit_arguments, dimensions) == 64, "fixed by the ABI");
_Static_assert(offsetof(struct implicit_arguments, shared_memory) == 120, "fixed by the ABI");

union packet {
	_Atomic uint32_t first_word; /* the header, and two more bytes */
	hsa_kernel_dispatch_packet_t kernel;
	hsa_barrier_and_packet_t barrier;
	uint32_t words[16];
};

static struct omr_hsa_slot *slot_of(uint64_t step)
{
	return &omr_hsa_gpu.slots[step % OMR_QUEUE_DEPTH];
}

static bool reset_signal(struct omr_hsa_slot *slot, struct omr_error *err)
{
	if (!omr_hsa_check_alive(err))
		return false;
	if (!slot->done.handle)
		return HSA(err, hsa_signal_create, 1, 0, NULL, &slot->done);
	omr_hsa.hsa_signal_store_screlease(slot->done, 1);
	return true;
}

/* Returns the previous step's slot, or NULL if that step is done. */
static const struct omr_hsa_slot *unfinished_predecessor(uint64_t step)
{
	const struct omr_hsa_slot *slot = slot_of(step - 1);

	return step > 1 && omr_hsa.hsa_signal_load_scacquire(slot->done) ? slot : NULL;
}

/*
 * Names the GPU as the agent at both ends, as stock libomptarget does. The HSA runtime then uses
 * one copy engine below 1 MiB, and a kernel of its own from there on, whatever the direction.
 */
bool omr_driver_copy(uint64_t step, enum omr_copy_direction direction, uint64_t to, uint64_t from,
		     uint64_t size, struct omr_error *err)
{
	const struct omr_hsa_slot *before = unfinished_predecessor(step);
	struct omr_hsa_slot *slot = slot_of(step);
	hsa_agent_t gpu = omr_hsa_agent.handle;

	(void)direction;
	slot->is_copy = true;
	return reset_signal(slot, err) &&
	       HSA(err, hsa_amd_memory_async_copy, (void *)to, gpu, (const void *)from, gpu, size,
		   before ? 1 : 0, before ? &before->done : NULL, slot->done);
}

static uint16_t header(hsa_packet_type_t type)
{
	return (uint16_t)(type << HSA_PACKET_HEADER_TYPE | 1 << HSA_PACKET_HEADER_BARRIER |
			  HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
			  HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE);
}

/* Queues a packet. The header is written last, since the GPU may take the packet at once. */
static bool publish(const union packet *packet, struct omr_error *err)
{
	hsa_queue_t *queue = omr_hsa_gpu.queue;
	uint64_t index = omr_hsa.hsa_queue_add_write_index_relaxed(queue, 1);
	union packet *entry = (union packet *)queue->base_address + index % queue->size;

	/* The read index may trail the signals, but not for long. */
	while (index - omr_hsa.hsa_queue_load_read_index_scacquire(queue) >= queue->size) {
		if (!omr_hsa_check_alive(err))
			return false;
		sched_yield();
	}
	memcpy(&entry->words[1], &packet->words[1], sizeof(*entry) - sizeof(entry->words[0]));
	atomic_store_explicit(&entry->first_word, packet->words[0], memory_order_release);
	omr_hsa.hsa_signal_store_screlease(queue->doorbell_signal, (hsa_signal_value_t)index);
	return true;
}

static uint16_t dimensions(const struct omr_geometry *geometry)
{
	uint16_t count = OMR_DIMENSIONS;

	while (count > 1 && geometry->blocks[count - 1] == 1 && geometry->threads[count - 1] == 1)
		count--;
	return count;
}

static void write_implicit_arguments(char *arguments, const struct omr_dispatch *dispatch)
{
	const struct omr_kernel_info *info = dispatch->function->info;
	size_t offset = omr_align_up(info->parameter_size, sizeof(uint64_t));
	struct implicit_arguments implicit = {.dimensions = dimensions(&dispatch->geometry),
					      .shared_memory = dispatch->clause_shared_memory};

	if (dispatch->function->image->format_version < FIRST_FORMAT_WITH_GEOMETRY ||
	    offset >= info->argument_segment_size)
		return;
	for (int i = 0; i < OMR_DIMENSIONS; i++) {
		implicit.blocks[i] = dispatch->geometry.blocks[i];
		implicit.threads[i] = (uint16_t)dispatch->geometry.threads[i];
	}
	memcpy(arguments + offset, &implicit,
	       omr_min(sizeof(implicit), info->argument_segment_size - offset));
}

static bool write_arguments(struct omr_hsa_slot *slot, const struct omr_dispatch *dispatch,
			    struct omr_error *err)
{
	const struct omr_kernel_info *info = dispatch->function->info;
	size_t capacity =
		omr_align_up(omr_max(info->argument_segment_size, 1), ARGUMENT_GRANULARITY);
	void *larger;

	if (capacity > slot->argument_capacity) {
		if (!omr_hsa_allocate_host(omr_hsa_agent.argument_pool, capacity, &larger, err))
			return false;
		omr_hsa_free(slot->arguments);
		slot->arguments = larger;
		slot->argument_capacity = capacity;
	}
	memset(slot->arguments, 0, info->argument_segment_size);
	if (info->parameter_size)
		memcpy(slot->arguments, dispatch->parameters, info->parameter_size);
	write_implicit_arguments(slot->arguments, dispatch);
	return true;
}

static union packet kernel_packet(const struct omr_hsa_slot *slot,
				  const struct omr_dispatch *dispatch)
{
	const struct omr_geometry *geometry = &dispatch->geometry;
	const struct omr_gpu_function *function = dispatch->function;
	hsa_kernel_dispatch_packet_t packet = {
		.header = header(HSA_PACKET_TYPE_KERNEL_DISPATCH),
		.setup = dimensions(geometry),
		.workgroup_size_x = (uint16_t)geometry->threads[0],
		.workgroup_size_y = (uint16_t)geometry->threads[1],
		.workgroup_size_z = (uint16_t)geometry->threads[2],
		.grid_size_x = geometry->blocks[0] * geometry->threads[0],
		.grid_size_y = geometry->blocks[1] * geometry->threads[1],
		.grid_size_z = geometry->blocks[2] * geometry->threads[2],
		.private_segment_size = function->needs.stack,
		.group_segment_size = function->needs.shared_memory + geometry->shared_memory,
		.kernel_object = function->handle,
		.kernarg_address = slot->arguments,
		.completion_signal = slot->done,
	};

	return (union packet){.kernel = packet};
}

bool omr_driver_dispatch(uint64_t step, const struct omr_dispatch *dispatch, struct omr_error *err)
{
	const struct omr_hsa_slot *before = unfinished_predecessor(step);
	struct omr_hsa_slot *slot = slot_of(step);
	union packet packet;

	slot->is_copy = false;
	if (!reset_signal(slot, err) || !write_arguments(slot, dispatch, err))
		return false;
	if (before && before->is_copy) {
		packet.barrier = (hsa_barrier_and_packet_t){
			.header = header(HSA_PACKET_TYPE_BARRIER_AND),
			.dep_signal = {before->done},
		};
		if (!publish(&packet, err))
			return false;
	}
	packet = kernel_packet(slot, dispatch);
	return publish(&packet, err);
}

bool omr_driver_poll(uint64_t step, bool wait, bool *done, struct omr_error *err)
{
	hsa_signal_t signal = slot_of(step)->done;
	hsa_signal_value_t value = omr_hsa.hsa_signal_load_scacquire(signal);

	while (value > 0 && wait && !omr_hsa_gpu.lost)
		value = omr_hsa.hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_LT, 1,
							  omr_hsa_gpu.tick_frequency /
								  FAULT_CHECKS_PER_SECOND,
							  HSA_WAIT_STATE_BLOCKED);
	if (value < 0) {
		omr_error_set(err, OMR_ERR_FAULT, "the GPU faulted: a copy failed");
		omr_hsa_record_fault(err);
		return false;
	}
	*done = value == 0;
	return *done || omr_hsa_check_alive(err);
}

uint64_t omr_driver_duration(uint64_t step)
{
	hsa_amd_profiling_dispatch_time_t time;

	if (omr_hsa.hsa_amd_profiling_get_dispatch_time(omr_hsa_agent.handle, slot_of(step)->done,
							&time) ||
	    time.end < time.start)
		return 0;
	return (uint64_t)((double)(time.end - time.start) * 1e9 /
			  (double)omr_hsa_gpu.tick_frequency);
}

/* Does nothing: printf on an AMD GPU needs LLVM's RPC server, which this backend lacks. */
void omr_driver_flush_output(void)
{
}
