#include "plugins/hsa/api.h"

#include "core/util/array.h"

struct omr_hsa_api omr_hsa;

/* `spack load` adds each package's prefix to CMAKE_PREFIX_PATH. */
static const struct omr_dynamic_api_search_dir search_dirs[] = {
	{"ROCM_PATH", "/lib*"},		OMR_DEFAULT_SEARCH_PATH, {"CONDA_PREFIX", "/lib"},
	{"CMAKE_PREFIX_PATH", "/lib*"}, {NULL, "/opt/rocm/lib"}, {NULL, "/opt/rocm-*/lib"},
};

#define IMPORT(name) {#name, &omr_hsa.name},
static const struct omr_dynamic_api_symbol imports[] = {OMR_HSA_CALLS(IMPORT)};

const struct omr_dynamic_api omr_hsa_library = {
	.backend = "hsa",
	.soname = "libhsa-runtime64.so.1",
	.product = "ROCm's HSA runtime, version 5.2 or later",
	.search_dirs = search_dirs,
	.search_dir_count = OMR_LENGTH(search_dirs),
	.imports = imports,
	.import_count = OMR_LENGTH(imports),
	.data_path = "../share/libdrm", /* the names of devices */
};

const char *omr_hsa_status_text(hsa_status_t status)
{
	const char *text;

	return omr_hsa.hsa_status_string(status, &text) == HSA_STATUS_SUCCESS ? text
									      : "unknown error";
}

bool omr_hsa_check(hsa_status_t status, const char *call, struct omr_error *err)
{
	/* INVALID_ALLOCATION means that the size exceeds the whole pool's. */
	bool full = status == HSA_STATUS_ERROR_OUT_OF_RESOURCES ||
		    status == HSA_STATUS_ERROR_INVALID_ALLOCATION;

	if (status == HSA_STATUS_SUCCESS || status == HSA_STATUS_INFO_BREAK)
		return true;
	return omr_fail(err, full ? OMR_ERR_NO_MEMORY : OMR_ERR_SYSTEM,
			"%s failed: %s (HSA status %#x)", call, omr_hsa_status_text(status),
			status);
}

bool omr_hsa_start(struct omr_error *err)
{
	hsa_status_t status;

	if (!omr_dynamic_api_import(&omr_hsa_library, err))
		return false;
	/* Without the kernel module, hsa_init reports a lack of resources. */
	status = omr_hsa.hsa_init();
	if (status != HSA_STATUS_SUCCESS)
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"no device: the HSA runtime cannot start (status %#x); check that the node has an AMD GPU and that this user can open /dev/kfd",
			status);
	return true;
}
