/* The fake libhsa-runtime64: a CPU, GPUs with 104 compute units, and their pools. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/fake_drivers/hsa_state.h"

enum pool {
	FINE_POOL = 1,
	ARGUMENT_POOL,
	DEVICE_POOL,
	GROUP_POOL,
};

/* Newer than Debian's headers. */
enum {
	EXTENSION_MAJOR = 0x207,
	EXTENSION_MINOR = 0x208,
	MEMORY_AVAILABLE = 0xa015,
	CLOCK_FREQUENCY = 0xa016,
	NEAREST_CPU = 0xa113,
};

enum {
	NAME_SIZE = 64,
	UUID_SIZE = 21,
};

static int references;
static unsigned gpus[MAX_DEVICES], gpu_count;
static hsa_amd_system_event_callback_t on_event;
static void *event_context;

hsa_status_t admit(const char *call)
{
	if (!rule(references, "%s without hsa_init", call))
		return HSA_STATUS_ERROR_NOT_INITIALIZED;
	return injected(call);
}

const char *architecture(void)
{
	return text_setting("FAKE_ARCHITECTURE", "gfx90a:sramecc+:xnack-");
}

hsa_status_t hsa_init(void)
{
	hsa_status_t status = has_what_it_needs() ? injected(__func__) : HSA_STATUS_ERROR;

	if (getenv("HSA_DISABLE_COREDUMP_ON_EXCEPTION"))
		record("no core dump", json_object());
	references += !status;
	gpu_count = visible_devices("ROCR_VISIBLE_DEVICES", gpus);
	return status;
}

hsa_status_t hsa_shut_down(void)
{
	ENTER();
	if (--references == 0)
		record_closed();
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_status_string(hsa_status_t status, const char **text)
{
	*text = status == HSA_STATUS_ERROR_EXCEPTION ? "HSA_STATUS_ERROR_EXCEPTION"
						     : "an error of the fake driver";
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_register_system_event_handler(hsa_amd_system_event_callback_t callback,
						   void *context)
{
	ENTER();
	on_event = callback;
	event_context = context;
	return HSA_STATUS_SUCCESS;
}

void report_memory_fault(void)
{
	hsa_amd_event_t event = {
		.event_type = HSA_AMD_GPU_MEMORY_FAULT_EVENT,
		.memory_fault = {.virtual_address = 0xbad000,
				 .fault_reason_mask = HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT},
	};

	/* As the runtime does when nobody takes the blame. */
	if (!on_event || on_event(&event, event_context) != HSA_STATUS_SUCCESS)
		abort();
}

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *value)
{
	uint16_t minor = (uint16_t)setting("FAKE_VERSION", 0);

	ENTER();
	switch ((unsigned)attribute) {
	case HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY:
		return ANSWER(uint64_t, TICKS_PER_SECOND);
	case HSA_SYSTEM_INFO_VERSION_MAJOR:
	case HSA_SYSTEM_INFO_VERSION_MINOR:
		return ANSWER(uint16_t, 1);
	case EXTENSION_MAJOR:
		return minor ? ANSWER(uint16_t, 1) : HSA_STATUS_ERROR_INVALID_ARGUMENT;
	case EXTENSION_MINOR:
		return minor ? ANSWER(uint16_t, minor) : HSA_STATUS_ERROR_INVALID_ARGUMENT;
	default:
		return HSA_STATUS_ERROR_INVALID_ARGUMENT;
	}
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*callback)(hsa_agent_t, void *), void *context)
{
	hsa_status_t status;

	ENTER();
	status = callback((hsa_agent_t){FIRST_CPU}, context);
	if (!status && getenv("FAKE_NEAREST_CPU"))
		status = callback((hsa_agent_t){FIRST_CPU + 1}, context);
	for (unsigned i = 0; !status && i < gpu_count; i++)
		status = callback((hsa_agent_t){FIRST_GPU + gpus[i]}, context);
	return status;
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *value)
{
	typedef uint16_t block_shape[3];

	ENTER();
	switch ((unsigned)attribute) {
	case HSA_AGENT_INFO_NAME:
		snprintf(value, NAME_SIZE, "%.*s", (int)strcspn(architecture(), ":"),
			 architecture());
		return HSA_STATUS_SUCCESS;
	case HSA_AMD_AGENT_INFO_UUID:
		snprintf(value, UUID_SIZE, "GPU-XX");
		return HSA_STATUS_SUCCESS;
	case HSA_AMD_AGENT_INFO_PRODUCT_NAME:
		snprintf(value, NAME_SIZE, "HSA fake %lu", agent.handle - FIRST_GPU);
		return HSA_STATUS_SUCCESS;
	case HSA_AGENT_INFO_DEVICE:
		return ANSWER(hsa_device_type_t, agent.handle >= FIRST_GPU ? HSA_DEVICE_TYPE_GPU
									   : HSA_DEVICE_TYPE_CPU);
	case HSA_AGENT_INFO_FEATURE:
		return ANSWER(uint32_t, HSA_AGENT_FEATURE_KERNEL_DISPATCH);
	case HSA_AGENT_INFO_WAVEFRONT_SIZE:
		return ANSWER(uint32_t, strncmp(architecture(), "gfx9", 4) == 0 ? 64 : 32);
	case HSA_AGENT_INFO_WORKGROUP_MAX_SIZE:
		return ANSWER(uint32_t, MAX_THREADS);
	case HSA_AGENT_INFO_WORKGROUP_MAX_DIM:
		return ANSWER(block_shape, MAX_THREADS, MAX_THREADS, MAX_THREADS);
	case HSA_AGENT_INFO_GRID_MAX_SIZE:
		return ANSWER(uint32_t, UINT32_MAX);
	case HSA_AGENT_INFO_GRID_MAX_DIM:
		return ANSWER(hsa_dim3_t, UINT32_MAX, UINT32_MAX, UINT32_MAX);
	case HSA_AGENT_INFO_QUEUE_MAX_SIZE:
		return ANSWER(uint32_t, 131072);
	case HSA_AGENT_INFO_QUEUES_MAX:
		return ANSWER(uint32_t, 128);
	case HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT:
		return ANSWER(uint32_t, 104);
	case HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU:
		return ANSWER(uint32_t, 32);
	case MEMORY_AVAILABLE:
		return ANSWER(uint64_t, free_memory());
	case NEAREST_CPU:
		return getenv("FAKE_NEAREST_CPU")
			       ? ANSWER(hsa_agent_t, FIRST_CPU + setting("FAKE_NEAREST_CPU", 0))
			       : HSA_STATUS_ERROR_INVALID_ARGUMENT;
	case CLOCK_FREQUENCY:
		return ANSWER(uint64_t, 25000000);
	default:
		rule(false, "the fake driver does not model agent attribute %#x", attribute);
		return HSA_STATUS_ERROR_INVALID_ARGUMENT;
	}
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent, hsa_status_t (*callback)(hsa_isa_t, void *),
				    void *context)
{
	ENTER();
	return callback((hsa_isa_t){agent.handle}, context);
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t attribute, void *value)
{
	char name[128];
	int size = snprintf(name, sizeof(name), "amdgcn-amd-amdhsa--%s", architecture()) + 1;

	ENTER();
	if (attribute == HSA_ISA_INFO_NAME_LENGTH)
		return ANSWER(uint32_t, (uint32_t)size);
	memcpy(value, name, (size_t)size);
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_agent_iterate_memory_pools(
	hsa_agent_t agent, hsa_status_t (*callback)(hsa_amd_memory_pool_t, void *), void *context)
{
	uint64_t first = agent.handle >= FIRST_GPU ? DEVICE_POOL : FINE_POOL;
	hsa_status_t status;

	ENTER();
	if (agent.handle < FIRST_GPU)
		record("pools", json_pack("{sI}", "cpu", (json_int_t)agent.handle - FIRST_CPU));
	status = callback((hsa_amd_memory_pool_t){first}, context);
	return status ? status : callback((hsa_amd_memory_pool_t){first + 1}, context);
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t pool,
					  hsa_amd_memory_pool_info_t attribute, void *value)
{
	static const uint32_t flags[GROUP_POOL + 1] = {
		[FINE_POOL] = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED,
		[ARGUMENT_POOL] = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED |
				  HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT,
		[DEVICE_POOL] = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED,
	};
	bool group = pool.handle == GROUP_POOL;

	ENTER();
	switch (attribute) {
	case HSA_AMD_MEMORY_POOL_INFO_SEGMENT:
		return ANSWER(hsa_amd_segment_t,
			      group ? HSA_AMD_SEGMENT_GROUP : HSA_AMD_SEGMENT_GLOBAL);
	case HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS:
		return ANSWER(uint32_t, flags[pool.handle]);
	case HSA_AMD_MEMORY_POOL_INFO_SIZE:
		return ANSWER(size_t, group ? MAX_SHARED_MEMORY : total_memory());
	case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED:
		return ANSWER(bool, !group);
	default:
		return HSA_STATUS_ERROR_INVALID_ARGUMENT;
	}
}

hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t agent, hsa_amd_memory_pool_t pool,
						hsa_amd_agent_memory_pool_info_t attribute,
						void *value)
{
	return ANSWER(hsa_amd_memory_pool_access_t,
		      HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT);
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t pool, size_t size, uint32_t flags,
					  void **memory)
{
	struct region *region;

	ENTER();
	if (!rule(size && pool.handle != GROUP_POOL, "allocating nothing, or from the wrong pool"))
		return HSA_STATUS_ERROR_INVALID_ARGUMENT;
	region = add_region(pool.handle == DEVICE_POOL ? ON_DEVICE : PINNED, size);
	if (!region)
		return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
	region->mapped = region->place == ON_DEVICE;
	*memory = (void *)region->address;
	return HSA_STATUS_SUCCESS;
}

static struct region *allocation_at(const void *memory)
{
	struct region *region = find_region((uintptr_t)memory, 1);
	bool live = region && region->address == (uintptr_t)memory && region->place != IN_IMAGE;

	return rule(live, "%p is not a live allocation", memory) ? region : NULL;
}

hsa_status_t hsa_amd_memory_pool_free(void *memory)
{
	struct region *region;

	ENTER();
	if (!(region = allocation_at(memory)))
		return HSA_STATUS_ERROR_INVALID_ARGUMENT;
	remove_region(region);
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_agents_allow_access(uint32_t count, const hsa_agent_t *agents,
					 const uint32_t *flags, const void *memory)
{
	struct region *region;

	ENTER();
	if (!(region = allocation_at(memory)))
		return HSA_STATUS_ERROR_INVALID_ARGUMENT;
	for (uint32_t i = 0; i < count; i++)
		region->mapped |= agents[i].handle >= FIRST_GPU;
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_pointer_info(const void *pointer, hsa_amd_pointer_info_t *info,
				  void *(*allocate)(size_t), uint32_t *count, hsa_agent_t **agents)
{
	info->type = HSA_EXT_POINTER_TYPE_UNKNOWN;
	return HSA_STATUS_SUCCESS;
}
