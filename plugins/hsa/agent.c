#include "plugins/hsa/agent.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	/* These are stock libomptarget's defaults. */
	DEFAULT_THREADS = 256,
	DEFAULT_BLOCKS_PER_UNIT = 4,
	DEFAULT_HEAP = 512 << 20,

	NAME_SIZE = 64,
	/* This version of AMD's extensions raises gfx12's scratch limit, which no query gives. */
	WIDE_SCRATCH_MAJOR = 1,
	WIDE_SCRATCH_MINOR = 21,
};

struct omr_hsa_agent omr_hsa_agent;

/* A search that counts the agents of one type, and finds the one whose index is `wanted`. */
struct agent_search {
	hsa_device_type_t type;
	uint32_t wanted, count;
	hsa_agent_t found;
};

static hsa_status_t count_agent(hsa_agent_t agent, void *context)
{
	struct agent_search *search = context;
	hsa_device_type_t type;
	hsa_status_t status = omr_hsa.hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);

	if (status == HSA_STATUS_SUCCESS && type == search->type &&
	    search->count++ == search->wanted)
		search->found = agent;
	return status;
}

/* Hides nothing, since the HSA runtime opens every GPU whichever are visible. */
uint32_t omr_driver_select(uint32_t index, const char *device_id)
{
	(void)device_id;
	return index;
}

bool omr_driver_count(uint32_t *count, struct omr_error *err)
{
	struct agent_search gpus = {.type = HSA_DEVICE_TYPE_GPU};

	if (!omr_hsa_start(err) || !HSA(err, hsa_iterate_agents, count_agent, &gpus))
		return false;
	if (!gpus.count)
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"no device: the HSA runtime sees no GPU; check rocminfo and ROCR_VISIBLE_DEVICES");
	*count = gpus.count;
	return true;
}

/* A search for the first pool of a segment that has all the flags. */
struct pool_search {
	hsa_amd_segment_t segment;
	uint32_t flags;
	hsa_amd_memory_pool_t found;
	size_t size;
};

static hsa_status_t consider_pool(hsa_amd_memory_pool_t pool, void *context)
{
	__typeof__(hsa_amd_memory_pool_get_info) *get_info = omr_hsa.hsa_amd_memory_pool_get_info;
	struct pool_search *search = context;
	hsa_amd_segment_t segment;
	hsa_status_t status;
	uint32_t flags = 0;

	if ((status = get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment)) ||
	    segment != search->segment)
		return status;
	if (search->flags &&
	    (status = get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags)))
		return status;
	if ((flags & search->flags) != search->flags)
		return HSA_STATUS_SUCCESS;
	search->found = pool;
	status = get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SIZE, &search->size);
	return status ? status : HSA_STATUS_INFO_BREAK;
}

static bool find_pool(hsa_agent_t agent, struct pool_search *search, const char *purpose,
		      struct omr_error *err)
{
	if (!HSA(err, hsa_amd_agent_iterate_memory_pools, agent, consider_pool, search))
		return false;
	return search->found.handle ||
	       omr_fail(err, OMR_ERR_UNSUPPORTED, "the HSA runtime offers no memory pool for %s",
			purpose);
}

/*
 * Finds the pools in host memory. Prefers the CPU that the GPU is attached to, but some CPUs have
 * no memory, and an old HSA runtime cannot say which is nearest.
 */
static bool find_host_pools(hsa_agent_t gpu, struct pool_search *arguments,
			    struct pool_search *pinned, struct omr_error *err)
{
	struct agent_search cpus = {.type = HSA_DEVICE_TYPE_CPU};

	/* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): newer than the header */
	omr_hsa.hsa_agent_get_info(gpu, (unsigned)OMR_HSA_NEAREST_CPU, &cpus.found);
	while (!cpus.found.handle || !find_pool(cpus.found, arguments, "kernel arguments", err)) {
		cpus.count = 0;
		if (!HSA(err, hsa_iterate_agents, count_agent, &cpus))
			return false;
		if (cpus.wanted++ >= cpus.count)
			return omr_fail(
				err, OMR_ERR_UNSUPPORTED,
				"the HSA runtime offers no memory pool for kernel arguments");
	}
	return find_pool(cpus.found, pinned, "copies", err);
}

static bool find_pools(struct omr_hsa_agent *agent, struct omr_error *err)
{
	struct pool_search device = {.flags = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED};
	struct pool_search pinned = {.flags = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED};
	struct pool_search arguments = {.flags = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT};
	struct pool_search shared = {.segment = HSA_AMD_SEGMENT_GROUP};

	device.segment = pinned.segment = arguments.segment = HSA_AMD_SEGMENT_GLOBAL;
	if (!find_pool(agent->handle, &device, "device data", err) ||
	    !find_pool(agent->handle, &shared, "shared memory", err) ||
	    !find_host_pools(agent->handle, &arguments, &pinned, err))
		return false;

	agent->device_pool = device.found;
	agent->pinned_pool = pinned.found;
	agent->argument_pool = arguments.found;
	agent->properties.info.memory = device.size;
	agent->properties.limits.max_shared_memory = (uint32_t)shared.size;
	return true;
}

static hsa_status_t take_first_isa(hsa_isa_t isa, void *context)
{
	*(hsa_isa_t *)context = isa;
	return HSA_STATUS_INFO_BREAK;
}

/* Reads the agent's first ISA, its own, as in "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-". */
static bool read_architecture(struct omr_hsa_agent *agent, struct omr_error *err)
{
	struct omr_device_info *info = &agent->properties.info;
	const char *processor;
	hsa_isa_t isa = {0};
	uint32_t length;
	char *name;
	bool ok;

	if (!HSA(err, hsa_agent_iterate_isas, agent->handle, take_first_isa, &isa) ||
	    !HSA(err, hsa_isa_get_info_alt, isa, HSA_ISA_INFO_NAME_LENGTH, &length))
		return false;
	name = calloc((size_t)length + 1, 1);
	if (!name)
		return omr_fail_memory(err);
	ok = HSA(err, hsa_isa_get_info_alt, isa, HSA_ISA_INFO_NAME, name);
	processor = strstr(name, "gfx");
	snprintf(info->architecture, sizeof(info->architecture), "%s",
		 processor ? processor : name);
	free(name);
	return ok;
}

static bool read_limits(struct omr_hsa_agent *agent, struct omr_error *err)
{
	struct omr_gpu_properties *gpu = &agent->properties;
	struct omr_gpu_limits *limits = &gpu->limits;
	uint32_t units, waves_each, max_grid;
	uint16_t max_block[OMR_DIMENSIONS];
	hsa_dim3_t grid;
	const struct {
		unsigned attribute;
		void *value;
	} wanted[] = {
		{HSA_AGENT_INFO_WAVEFRONT_SIZE, &limits->warp_size},
		{HSA_AGENT_INFO_WORKGROUP_MAX_SIZE, &limits->max_threads},
		{HSA_AGENT_INFO_WORKGROUP_MAX_DIM, max_block},
		{HSA_AGENT_INFO_GRID_MAX_SIZE, &max_grid},
		{HSA_AGENT_INFO_GRID_MAX_DIM, &grid},
		{HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, &units},
		{HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU, &waves_each},
		{HSA_AMD_AGENT_INFO_PRODUCT_NAME, gpu->info.name},
	};

	_Static_assert(sizeof(gpu->info.name) > NAME_SIZE, "a full name still ends in a zero");
	for (size_t i = 0; i < OMR_LENGTH(wanted); i++)
		if (!HSA(err, hsa_agent_get_info, agent->handle, wanted[i].attribute,
			 wanted[i].value))
			return false;
	/* An old HSA runtime leaves 0, as under stock libomptarget. Only omp_get_wtime needs it. */
	omr_hsa.hsa_agent_get_info(agent->handle, (unsigned)OMR_HSA_CLOCK_FREQUENCY,
				   &gpu->clock_frequency);

	for (int i = 0; i < OMR_DIMENSIONS; i++)
		limits->max_block[i] = max_block[i];
	limits->max_blocks[0] = grid.x;
	limits->max_blocks[1] = grid.y;
	limits->max_blocks[2] = grid.z;
	limits->max_grid = omr_min(max_grid, grid.x);
	limits->max_parameter_size = UINT32_MAX;
	limits->default_threads = DEFAULT_THREADS;
	limits->default_blocks = DEFAULT_BLOCKS_PER_UNIT * units;
	gpu->info.compute_units = units;
	gpu->resident_warps = (uint64_t)units * waves_each;
	gpu->heap_size = DEFAULT_HEAP;
	return true;
}

/* Returns one part of a version number, or 0 if the HSA runtime is too old to say. */
static uint16_t version_number(unsigned part)
{
	uint16_t number = 0;

	/* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): newer than the header */
	omr_hsa.hsa_system_get_info(part, &number);
	return number;
}

static bool allows_wide_scratch(void)
{
	uint16_t major = version_number(OMR_HSA_EXTENSION_MAJOR);

	return major == WIDE_SCRATCH_MAJOR
		       ? version_number(OMR_HSA_EXTENSION_MINOR) >= WIDE_SCRATCH_MINOR
		       : major > WIDE_SCRATCH_MAJOR;
}

/* Sets info->driver to HSA's version, since the HSA runtime does not know its release of ROCm. */
static void read_driver_version(struct omr_device_info *info)
{
	uint16_t extensions = version_number(OMR_HSA_EXTENSION_MAJOR);

	snprintf(info->driver, sizeof(info->driver),
		 extensions ? "HSA %u.%u, extensions %u.%u" : "HSA %u.%u",
		 version_number(HSA_SYSTEM_INFO_VERSION_MAJOR),
		 version_number(HSA_SYSTEM_INFO_VERSION_MINOR), extensions,
		 version_number(OMR_HSA_EXTENSION_MINOR));
}

struct omr_stack_limit omr_hsa_agent_stack_limit(uint32_t wave_size)
{
	return omr_stack_limit_amd(omr_hsa_agent.properties.info.architecture, wave_size,
				   omr_hsa_agent.wide_scratch);
}

bool omr_driver_describe(uint32_t index, struct omr_gpu_properties *out, struct omr_error *err)
{
	struct agent_search gpus = {.type = HSA_DEVICE_TYPE_GPU, .wanted = index};
	struct omr_hsa_agent *agent = &omr_hsa_agent;
	struct omr_gpu_properties *gpu = &agent->properties;

	if (!HSA(err, hsa_iterate_agents, count_agent, &gpus))
		return false;
	*agent =
		(struct omr_hsa_agent){.handle = gpus.found, .wide_scratch = allows_wide_scratch()};
	if (!read_limits(agent, err) || !read_architecture(agent, err) || !find_pools(agent, err))
		return false;
	gpu->info.stack_cap = omr_hsa_agent_stack_limit(gpu->limits.warp_size).size;
	gpu->info.is_gpu = true;
	read_driver_version(&gpu->info);
	*out = *gpu;
	return true;
}
