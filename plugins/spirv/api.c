#include "plugins/spirv/api.h"

#include "core/util/array.h"

struct omr_opencl omr_cl;

#define IMPORT(name) {"cl" #name, &omr_cl.name},
static const struct omr_dynamic_api_symbol imports[] = {OMR_OPENCL_CALLS(IMPORT)};

const struct omr_dynamic_api omr_cl_library = {
	.backend = "spirv",
	.soname = "libOpenCL.so.1",
	.product = "an OpenCL loader (ocl-icd-libopencl1)",
	.search_dirs = (const struct omr_dynamic_api_search_dir[]){OMR_DEFAULT_SEARCH_PATH},
	.search_dir_count = 1,
	.imports = imports,
	.import_count = OMR_LENGTH(imports),
};

#define STATUS(name, cause) {#name, name, cause}

static const struct {
	const char *name;
	cl_int status;
	enum omr_cause cause;
} statuses[] = {
	STATUS(CL_MEM_OBJECT_ALLOCATION_FAILURE, OMR_ERR_NO_MEMORY),
	STATUS(CL_OUT_OF_HOST_MEMORY, OMR_ERR_NO_MEMORY),
	STATUS(CL_DEVICE_NOT_AVAILABLE, OMR_ERR_FAULT),
	STATUS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, OMR_ERR_FAULT),
	STATUS(CL_OUT_OF_RESOURCES, OMR_ERR_FAULT), /* GPUs report an invalid access this way */
	STATUS(CL_BUILD_PROGRAM_FAILURE, OMR_ERR_UNSUPPORTED),
	STATUS(CL_COMPILER_NOT_AVAILABLE, OMR_ERR_UNSUPPORTED),
	STATUS(CL_INVALID_KERNEL_ARGS, OMR_ERR_UNSUPPORTED),
	STATUS(CL_INVALID_WORK_GROUP_SIZE, OMR_ERR_UNSUPPORTED),
	STATUS(CL_MEM_COPY_OVERLAP, OMR_ERR_INVALID),
	STATUS(CL_INVALID_ARG_VALUE, OMR_ERR_INVALID),
	STATUS(CL_INVALID_KERNEL_NAME, OMR_ERR_INVALID),
	STATUS(CL_INVALID_OPERATION, OMR_ERR_SYSTEM),
	STATUS(CL_INVALID_VALUE, OMR_ERR_SYSTEM),
};

bool omr_cl_check(cl_int status, const char *action, struct omr_error *err)
{
	if (status == CL_SUCCESS)
		return true;
	for (size_t i = 0; i < OMR_LENGTH(statuses); i++)
		if (statuses[i].status == status)
			return omr_fail(err, statuses[i].cause, "OpenCL cannot %s: %s", action,
					statuses[i].name);
	return omr_fail(err, OMR_ERR_SYSTEM, "OpenCL cannot %s: error %d", action, status);
}
