/* Loads cubins into the CUDA driver, and finds their variables and kernels. */
#include "plugins/cuda/context.h"

bool omr_driver_load(const struct omr_gpu_image *image, uint64_t *module, struct omr_error *err)
{
	CUmodule loaded;

	if (!CUDA(err, cuModuleLoadDataEx, &loaded, image->bytes, 0, NULL, NULL)) {
		if (err->cause == OMR_ERR_SYSTEM)
			omr_error_append(
				err,
				"; is the node's driver older than the CUDA toolkit that built the program?");
		return false;
	}
	*module = (uintptr_t)loaded;
	return true;
}

void omr_driver_unload(uint64_t module)
{
	omr_cuda.cuModuleUnload((CUmodule)module);
}

bool omr_driver_find_variable(uint64_t module, const char *name, uint64_t *address, uint64_t *size,
			      struct omr_error *err)
{
	CUdeviceptr variable;

	if (!CUDA(err, cuModuleGetGlobal, &variable, size, (CUmodule)module, name))
		return false;
	*address = variable;
	return true;
}

static bool read_attribute(CUfunction function, unsigned attribute, uint32_t *value,
			   struct omr_error *err)
{
	return CUDA(err, cuFuncGetAttribute, (int *)value, attribute, function);
}

bool omr_driver_find_function(uint64_t module, struct omr_gpu_function *function,
			      struct omr_error *err)
{
	struct omr_gpu_needs needs = {.max_scratch = omr_cuda_gpu.max_scratch};
	CUfunction found;

	if (!CUDA(err, cuModuleGetFunction, &found, (CUmodule)module, function->info->name) ||
	    !read_attribute(found, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &needs.max_threads,
			    err) ||
	    !read_attribute(found, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, &needs.shared_memory,
			    err) ||
	    !read_attribute(found, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, &needs.scratch, err))
		return false;
	needs.scratch = (uint32_t)omr_max(needs.scratch, function->info->scratch);
	needs.stack = (uint32_t)omr_max(needs.scratch, omr_cuda_gpu.stack);
	function->handle = (uintptr_t)found;
	function->needs = needs;
	return true;
}
