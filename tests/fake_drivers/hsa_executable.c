/* The fake libhsa-runtime64: executables and their kernels. A symbol's handle is its region. */
#include <stdio.h>

#include "tests/fake_drivers/hsa_state.h"

struct executable {
	struct module *module;
	bool frozen;
};

/* Both a reader and a deserialised code object. */
static hsa_status_t wrap(const void *image, uint64_t *handle)
{
	const void **wrapper = new_object(sizeof(*wrapper));

	*wrapper = image;
	*handle = (uintptr_t)wrapper;
	return HSA_STATUS_SUCCESS;
}

static hsa_status_t load(hsa_executable_t handle, uint64_t wrapper)
{
	struct executable *executable = (struct executable *)handle.handle;

	if (!rule(!executable->frozen && !executable->module, "loading into a full executable"))
		return HSA_STATUS_ERROR_FROZEN_EXECUTABLE;
	executable->module = load_module(*(const void **)wrapper, EM_AMDGPU);
	return executable->module ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
}

hsa_status_t hsa_code_object_reader_create_from_memory(const void *image, size_t size,
						       hsa_code_object_reader_t *reader)
{
	ENTER();
	return wrap(image, &reader->handle);
}

hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t reader)
{
	delete_object((void *)reader.handle);
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_code_object_deserialize(void *image, size_t size, const char *options,
					 hsa_code_object_t *object)
{
	return wrap(image, &object->handle);
}

hsa_status_t hsa_code_object_destroy(hsa_code_object_t object)
{
	delete_object((void *)object.handle);
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_create_alt(hsa_profile_t profile,
				       hsa_default_float_rounding_mode_t rounding,
				       const char *options, hsa_executable_t *executable)
{
	ENTER();
	executable->handle = (uintptr_t)new_object(sizeof(struct executable));
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t executable, hsa_agent_t agent,
						   hsa_code_object_reader_t reader,
						   const char *options,
						   hsa_loaded_code_object_t *loaded)
{
	ENTER();
	return load(executable, reader.handle);
}

hsa_status_t hsa_executable_load_code_object(hsa_executable_t executable, hsa_agent_t agent,
					     hsa_code_object_t object, const char *options)
{
	return load(executable, object.handle);
}

hsa_status_t hsa_executable_freeze(hsa_executable_t executable, const char *options)
{
	ENTER();
	((struct executable *)executable.handle)->frozen = true;
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_validate(hsa_executable_t executable, uint32_t *result)
{
	*result = 0;
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_destroy(hsa_executable_t handle)
{
	struct executable *executable = (struct executable *)handle.handle;

	ENTER();
	rule(!stats.kernels_queued, "destroying an executable while kernels are queued");
	if (executable->module)
		unload_module(executable->module);
	delete_object(executable);
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t handle, const char *name,
					       const hsa_agent_t *agent,
					       hsa_executable_symbol_t *symbol)
{
	const struct executable *executable = (const struct executable *)handle.handle;

	ENTER();
	if (!rule(executable->frozen && agent, "a symbol of no agent, or before the freeze"))
		return HSA_STATUS_ERROR_INVALID_EXECUTABLE;
	symbol->handle = (uintptr_t)find_variable(executable->module, name);
	return symbol->handle ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t symbol,
					    hsa_executable_symbol_info_t attribute, void *value)
{
	const struct region *region = (const struct region *)symbol.handle;
	const struct kernel_descriptor *kernel = (const void *)region->bytes;

	ENTER();
	switch (attribute) {
	case HSA_EXECUTABLE_SYMBOL_INFO_TYPE:
		return ANSWER(hsa_symbol_kind_t, strstr(region->name, ".kd")
							 ? HSA_SYMBOL_KIND_KERNEL
							 : HSA_SYMBOL_KIND_VARIABLE);
	case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS:
	case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT:
		return ANSWER(uint64_t, region->address);
	case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE:
		return ANSWER(uint32_t, (uint32_t)region->size);
	case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE:
		return ANSWER(uint32_t, kernel->argument_size);
	case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE:
		return ANSWER(uint32_t, kernel->shared_memory);
	case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE:
		return ANSWER(uint32_t, kernel->scratch);
	case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK:
		return ANSWER(bool, kernel->properties &DYNAMIC_STACK);
	default:
		return HSA_STATUS_ERROR_INVALID_ARGUMENT;
	}
}

static void check_dispatch(const hsa_kernel_dispatch_packet_t *packet,
			   const struct kernel_descriptor *kernel)
{
	/* ROCr's limits for one wave. */
	bool wide = strncmp(architecture(), "gfx12", 5) == 0 && setting("FAKE_WIDE_SCRATCH", 0);
	uint64_t max_scratch = wide ? 67106816 : 8387584;
	uint64_t wave = kernel->properties & WAVE_32 ? 32 : 64;
	uint64_t threads = (uint64_t)packet->workgroup_size_x * packet->workgroup_size_y *
			   packet->workgroup_size_z;

	rule(threads && threads <= MAX_THREADS, "too many threads, or none");
	rule(packet->grid_size_x && packet->grid_size_y && packet->grid_size_z, "an empty grid");
	rule(packet->group_segment_size >= kernel->shared_memory &&
		     packet->group_segment_size <= MAX_SHARED_MEMORY,
	     "too little shared memory, or too much");
	rule(packet->private_segment_size >= kernel->scratch &&
		     packet->private_segment_size * wave <= max_scratch,
	     "too little scratch memory, or too much");
}

static json_t *describe_dispatch(const hsa_kernel_dispatch_packet_t *packet,
				 const struct kernel_descriptor *kernel)
{
	const uint16_t threads[] = {packet->workgroup_size_x, packet->workgroup_size_y,
				    packet->workgroup_size_z};
	const uint32_t grid[] = {packet->grid_size_x, packet->grid_size_y, packet->grid_size_z};
	json_t *blocks = json_array();

	for (size_t i = 0; i < OMR_LENGTH(grid); i++) {
		bool whole = threads[i] && grid[i] % threads[i] == 0;

		rule(whole, "a grid that is not made of whole blocks");
		json_array_append_new(blocks, json_integer(whole ? grid[i] / threads[i] : 0));
	}
	return json_pack(
		"{so s[iii] si si si si sb}", "blocks", blocks, "threads", threads[0], threads[1],
		threads[2], "shared", packet->group_segment_size - kernel->shared_memory, "header",
		packet->header, "setup", packet->setup, "scratch", packet->private_segment_size,
		"dynamic_stack", kernel->properties & DYNAMIC_STACK);
}

bool play_dispatch(const hsa_kernel_dispatch_packet_t *packet)
{
	const struct region *object = find_region(packet->kernel_object, 1);
	uint64_t arguments = (uintptr_t)packet->kernarg_address;
	const struct kernel_descriptor *kernel;
	char name[512];

	if (!object || !object->module)
		return rule(false, "a packet for no loaded kernel");
	kernel = (const void *)object->bytes;
	check_dispatch(packet, kernel);
	if (!rule(arguments % 16 == 0, "unaligned arguments") ||
	    (kernel->argument_size && !can_copy(arguments, arguments, kernel->argument_size)))
		return false;
	snprintf(name, sizeof(name), "%.*s", (int)(strlen(object->name) - strlen(".kd")),
		 object->name);
	return run_kernel(object->module, name, packet->kernarg_address, kernel->argument_size,
			  describe_dispatch(packet, kernel));
}
