/* Loads code objects into the HSA runtime, and finds their symbols. A module is an executable. */
#include <stdio.h>
#include <stdlib.h>

#include "plugins/hsa/context.h"

bool omr_driver_load(const struct omr_gpu_image *image, uint64_t *module, struct omr_error *err)
{
	hsa_agent_t gpu = omr_hsa_agent.handle;
	hsa_code_object_reader_t reader;
	hsa_executable_t executable = {0};
	bool ok;

	if (!HSA(err, hsa_code_object_reader_create_from_memory, image->bytes, image->size,
		 &reader))
		return false;
	ok = HSA(err, hsa_executable_create_alt, HSA_PROFILE_FULL,
		 HSA_DEFAULT_FLOAT_ROUNDING_MODE_ZERO, "", &executable) &&
	     HSA(err, hsa_executable_load_agent_code_object, executable, gpu, reader, "", NULL) &&
	     HSA(err, hsa_executable_freeze, executable, "");
	if (ok) {
		*module = executable.handle;
	} else {
		if (executable.handle)
			omr_driver_unload(executable.handle);
		if (err->cause == OMR_ERR_SYSTEM)
			omr_error_append(err, "; is the node's ROCm too old for code object v%u?",
					 image->format_version);
	}
	omr_hsa.hsa_code_object_reader_destroy(reader);
	return ok;
}

void omr_driver_unload(uint64_t module)
{
	if (!omr_hsa_gpu.lost)
		omr_hsa.hsa_executable_destroy((hsa_executable_t){module});
}

static bool find_symbol(uint64_t module, const char *name, hsa_executable_symbol_t *symbol,
			struct omr_error *err)
{
	return HSA(err, hsa_executable_get_symbol_by_name, (hsa_executable_t){module}, name,
		   &omr_hsa_agent.handle, symbol);
}

static bool get_symbol_info(hsa_executable_symbol_t symbol, hsa_executable_symbol_info_t what,
			    void *value, struct omr_error *err)
{
	return HSA(err, hsa_executable_symbol_get_info, symbol, what, value);
}

bool omr_driver_find_variable(uint64_t module, const char *name, uint64_t *address, uint64_t *size,
			      struct omr_error *err)
{
	hsa_executable_symbol_t symbol;
	uint32_t bytes;

	if (!find_symbol(module, name, &symbol, err) ||
	    !get_symbol_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE, &bytes, err) ||
	    !get_symbol_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS, address, err))
		return false;
	*size = bytes;
	return true;
}

/* Sets no max_threads: the compiler has fitted the registers to the largest thread block. */
static struct omr_gpu_needs needs_of(const struct omr_kernel_info *info)
{
	struct omr_stack_limit limit = info->dynamic_stack
					       ? omr_hsa_apply_stack_limit(info->wave_size)
					       : omr_hsa_agent_stack_limit(info->wave_size);
	uint32_t granted =
		info->dynamic_stack ? omr_stack_limit_apply(omr_hsa_gpu.settings, &limit) : 0;

	return (struct omr_gpu_needs){
		.shared_memory = info->shared_memory,
		.scratch = info->scratch,
		.max_scratch = limit.size,
		.stack = (uint32_t)omr_max(info->scratch, granted),
	};
}

bool omr_driver_find_function(uint64_t module, struct omr_gpu_function *function,
			      struct omr_error *err)
{
	hsa_executable_symbol_t symbol;
	char *descriptor;
	bool ok;

	if (asprintf(&descriptor, "%s.kd", function->info->name) < 0)
		return omr_fail_memory(err);
	ok = find_symbol(module, descriptor, &symbol, err) &&
	     get_symbol_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &function->handle,
			     err);
	free(descriptor);
	if (ok)
		function->needs = needs_of(function->info);
	return ok;
}
