/* What NVIDIA's driver needs of the sandbox. */
#include <stdlib.h>

#include "plugins/gpu/driver.h"

static bool prepare(const struct omr_sandbox *sandbox, struct omr_error *err)
{
	(void)err;
	sandbox->allow("/dev/nvidia*", OMR_WRITE);
	sandbox->allow("/dev/dxg", OMR_WRITE); /* under WSL */
	sandbox->allow("/proc/driver/nvidia*", OMR_READ);
	/* cuInit fails unless it can name its threads there. */
	sandbox->allow("/proc/self/task", OMR_WRITE);
	/* Its cache of compiled code would be shared by every client. */
	setenv("CUDA_CACHE_DISABLE", "1", true);
	return true;
}

/* It listens on an abstract socket, to share memory with other processes. */
const struct omr_profile omr_driver_profile = {
	.needs = OMR_NEEDS_DRIVER | OMR_NEEDS_LISTENER,
	.variables = (const char *const[]){"CUDA_*", NULL},
	.prepare = prepare,
};
