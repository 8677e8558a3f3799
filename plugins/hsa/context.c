/*
 * Opens and closes an AMD GPU, allocates its memory, and records its faults.
 *
 * After a fault nothing is handed back to the HSA runtime. Copies may be waiting for a kernel that
 * will never end, so freeing could block; the process's exit frees everything.
 */
#include "plugins/hsa/context.h"

#include <inttypes.h>

enum {
	QUEUE_PACKETS = 2 * OMR_QUEUE_DEPTH, /* a step takes up to two */
	HEAP_DIVISOR = 8, /* a default heap is at most the memory limit divided by this */
};

struct omr_hsa_context omr_hsa_gpu;

void omr_hsa_record_fault(const struct omr_error *fault)
{
	if (atomic_flag_test_and_set(&omr_hsa_gpu.fault_claimed))
		return;
	omr_hsa_gpu.fault = *fault;
	omr_hsa_gpu.lost = true;
}

bool omr_hsa_check_alive(struct omr_error *err)
{
	if (!omr_hsa_gpu.lost)
		return true;
	*err = omr_hsa_gpu.fault;
	return false;
}

static void on_queue_error(hsa_status_t status, hsa_queue_t *queue, void *context)
{
	struct omr_error fault;

	(void)queue, (void)context;
	omr_error_set(&fault, OMR_ERR_FAULT, "the GPU faulted: %s", omr_hsa_status_text(status));
	if (status == HSA_STATUS_ERROR_OUT_OF_RESOURCES)
		omr_error_append(
			&fault,
			"\nThere may be no room for the kernel's scratch memory; free some device memory, or lower LIBOMPTARGET_STACK_SIZE.");
	omr_hsa_record_fault(&fault);
}

static void describe_memory_fault(const hsa_amd_gpu_memory_fault_info_t *info,
				  struct omr_error *fault)
{
	static const struct {
		uint32_t bit;
		const char *text;
	} reasons[] = {
		{HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT, "page not present"},
		{HSA_AMD_MEMORY_FAULT_READ_ONLY, "write to a read-only page"},
		{HSA_AMD_MEMORY_FAULT_NX, "page not executable"},
		{HSA_AMD_MEMORY_FAULT_HOST_ONLY, "page is only the host's"},
		{HSA_AMD_MEMORY_FAULT_DRAMECC, "ECC error in memory"},
		{HSA_AMD_MEMORY_FAULT_IMPRECISE, "the address is imprecise"},
		{HSA_AMD_MEMORY_FAULT_SRAMECC, "ECC error on the chip"},
		{(uint32_t)HSA_AMD_MEMORY_FAULT_HANG, "the GPU hung and was reset"},
	};

	omr_error_set(fault, OMR_ERR_FAULT,
		      "the GPU faulted: memory access fault at address %#" PRIx64,
		      info->virtual_address);
	for (size_t i = 0; i < OMR_LENGTH(reasons); i++)
		if (info->fault_reason_mask & reasons[i].bit)
			omr_error_append(fault, " (%s)", reasons[i].text);
}

/* Records a fault. Returns success, which keeps the HSA runtime from aborting the process. */
static hsa_status_t on_system_event(const hsa_amd_event_t *event, void *context)
{
	struct omr_error fault;

	(void)context;
	if (event->event_type == HSA_AMD_GPU_MEMORY_FAULT_EVENT)
		describe_memory_fault(&event->memory_fault, &fault);
	else if ((unsigned)event->event_type == OMR_HSA_HARDWARE_EXCEPTION)
		omr_error_set(&fault, OMR_ERR_FAULT,
			      "the GPU faulted: it hung or had an ECC error");
	else if ((unsigned)event->event_type == OMR_HSA_MEMORY_ERROR)
		omr_error_set(&fault, OMR_ERR_FAULT,
			      "the GPU faulted: the runtime reports a memory error");
	else
		return HSA_STATUS_SUCCESS;
	omr_hsa_record_fault(&fault);
	return HSA_STATUS_SUCCESS;
}

struct omr_stack_limit omr_hsa_apply_stack_limit(uint32_t wave_size)
{
	struct omr_stack_limit limit = omr_hsa_agent_stack_limit(wave_size);

	if (limit.size < omr_hsa_gpu.lowest_stack_limit) {
		omr_backend_warn_of_stack(omr_hsa_gpu.settings, limit.size, limit.reason);
		omr_hsa_gpu.lowest_stack_limit = limit.size;
	}
	return limit;
}

bool omr_driver_open(uint32_t index, const struct omr_settings *settings,
		     struct omr_gpu_properties *properties, struct omr_error *err)
{
	omr_hsa_gpu =
		(struct omr_hsa_context){.settings = settings, .lowest_stack_limit = UINT32_MAX};
	if (!omr_driver_describe(index, properties, err) ||
	    !HSA(err, hsa_system_get_info, HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY,
		 &omr_hsa_gpu.tick_frequency) ||
	    !HSA(err, hsa_amd_register_system_event_handler, on_system_event, NULL) ||
	    !HSA(err, hsa_queue_create, omr_hsa_agent.handle, QUEUE_PACKETS, HSA_QUEUE_TYPE_MULTI,
		 on_queue_error, NULL, UINT32_MAX, UINT32_MAX, &omr_hsa_gpu.queue) ||
	    !HSA(err, hsa_amd_profiling_set_profiler_enabled, omr_hsa_gpu.queue, 1)) {
		omr_driver_close();
		return false;
	}
	if (settings->heap_size)
		properties->heap_size = settings->heap_size;
	else if (settings->memory_limit)
		properties->heap_size =
			omr_min(properties->heap_size, settings->memory_limit / HEAP_DIVISOR);
	omr_hsa_apply_stack_limit(properties->limits.warp_size);
	return true;
}

void omr_driver_close(void)
{
	if (omr_hsa_gpu.lost)
		return;
	if (omr_hsa_gpu.queue)
		omr_hsa.hsa_queue_destroy(omr_hsa_gpu.queue);
	for (size_t i = 0; i < OMR_QUEUE_DEPTH; i++) {
		if (omr_hsa_gpu.slots[i].done.handle)
			omr_hsa.hsa_signal_destroy(omr_hsa_gpu.slots[i].done);
		omr_hsa_free(omr_hsa_gpu.slots[i].arguments);
	}
	omr_hsa.hsa_shut_down();
}

bool omr_driver_allocate(uint64_t size, uint64_t *address, struct omr_error *err)
{
	void *memory;

	if (!HSA(err, hsa_amd_memory_pool_allocate, omr_hsa_agent.device_pool, size, 0, &memory))
		return false;
	*address = (uintptr_t)memory;
	return true;
}

uint64_t omr_driver_free_memory(void)
{
	enum {
		MEMORY_AVAILABLE = 0xa015 /* an attribute that older headers and runtimes lack */
	};
	uint64_t available = UINT64_MAX;

	/* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): newer than the header */
	omr_hsa.hsa_agent_get_info(omr_hsa_agent.handle, (unsigned)MEMORY_AVAILABLE, &available);
	return available;
}

void omr_driver_free(uint64_t address)
{
	omr_hsa_free((void *)address);
}

bool omr_hsa_allocate_host(hsa_amd_memory_pool_t pool, size_t size, void **out,
			   struct omr_error *err)
{
	void *memory;

	if (!HSA(err, hsa_amd_memory_pool_allocate, pool, size, 0, &memory))
		return false;
	if (!HSA(err, hsa_amd_agents_allow_access, 1, &omr_hsa_agent.handle, NULL, memory)) {
		omr_hsa_free(memory);
		return false;
	}
	*out = memory;
	return true;
}

bool omr_driver_allocate_pinned(size_t size, void **out, struct omr_error *err)
{
	return omr_hsa_allocate_host(omr_hsa_agent.pinned_pool, size, out, err);
}

void omr_driver_free_pinned(void *memory)
{
	omr_hsa_free(memory);
}

void omr_hsa_free(void *memory)
{
	if (memory && !omr_hsa_gpu.lost)
		omr_hsa.hsa_amd_memory_pool_free(memory);
}
