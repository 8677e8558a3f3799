/* What AMD's HSA runtime needs of the sandbox. */
#include <stdlib.h>

#include "plugins/gpu/driver.h"
#include "plugins/hsa/api.h"

static bool prepare(const struct omr_sandbox *sandbox, struct omr_error *err)
{
	/* A worker can write no file, so after a trap the user would read that the dump failed. */
	if (setenv("HSA_DISABLE_COREDUMP_ON_EXCEPTION", "1", false))
		return omr_fail_memory(err);
	omr_dynamic_api_find(&omr_hsa_library, sandbox);
	sandbox->allow("/dev/kfd", OMR_ACCESS_WRITE);
	sandbox->allow("/dev/dri/renderD*", OMR_ACCESS_WRITE);
	/* These hold libraries that the HSA runtime opens late, and the names of devices. */
	sandbox->allow("/opt/rocm*/lib*", OMR_ACCESS_READ);
	sandbox->allow("/opt/amdgpu", OMR_ACCESS_READ);
	sandbox->allow("/usr/share/libdrm", OMR_ACCESS_READ);
	return true;
}

const struct omr_sandbox_needs omr_driver_sandbox = {
	.needs = OMR_NEEDS_DRIVER,
	.variables = (const char *const[]){"HSA_*", "HSAKMT_*", "ROCR_*", "ROCM_PATH",
					   "CONDA_PREFIX", "CMAKE_PREFIX_PATH", NULL},
	/* The HSA runtime writes there to learn whether an address is valid. */
	.optional_files = (const char *const[]){"/dev/random", NULL},
	.prepare = prepare,
};
