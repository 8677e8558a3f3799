/* What AMD's runtime needs of the sandbox. */
#include "plugins/gpu/driver.h"

static bool prepare(const struct omr_sandbox *sandbox, struct omr_error *err)
{
	(void)err;
	sandbox->allow("/dev/kfd", OMR_WRITE);
	sandbox->allow("/dev/dri/renderD*", OMR_WRITE);
	/* Its own libraries, and the names of devices. */
	sandbox->allow("/opt/rocm*/lib*", OMR_READ);
	sandbox->allow("/opt/amdgpu", OMR_READ);
	sandbox->allow("/usr/share/libdrm", OMR_READ);
	return true;
}

const struct omr_profile omr_driver_profile = {
	.needs = OMR_NEEDS_DRIVER,
	.variables = (const char *const[]){"HSA_*", "HSAKMT_*", "ROCR_*", NULL},
	.prepare = prepare,
};
