/* What NVIDIA's driver needs of the sandbox. */
#include <stdlib.h>

#include "plugins/cuda/api.h"
#include "plugins/cuda/device_files.h"
#include "plugins/gpu/driver.h"

static bool prepare(const struct omr_sandbox *sandbox, struct omr_error *err)
{
	/* The driver's cache of compiled code would be shared by every client. */
	if (setenv("CUDA_CACHE_DISABLE", "1", true))
		return omr_fail_memory(err);
	if (omr_dynamic_api_find(&omr_cuda_library, sandbox) && sandbox->listing)
		omr_cuda_make_device_files();
	sandbox->allow("/dev/nvidia*", OMR_ACCESS_WRITE);
	sandbox->allow("/dev/dxg", OMR_ACCESS_WRITE); /* under WSL */
	sandbox->allow("/proc/driver/nvidia*", OMR_ACCESS_READ);
	sandbox->allow("/etc/nvidia/nvidia-application-profile*", OMR_ACCESS_READ);
	sandbox->allow("/usr/share/nvidia/nvidia-application-profile*", OMR_ACCESS_READ);
	/* cuInit fails unless it can name its threads there. */
	sandbox->allow("/proc/self/task", OMR_ACCESS_WRITE);
	return true;
}

const struct omr_sandbox_needs omr_driver_sandbox = {
	/* The driver listens on an abstract socket, to share memory with other processes. */
	.needs = OMR_NEEDS_DRIVER | OMR_NEEDS_LISTENER,
	.variables = (const char *const[]){"CUDA_*", NULL},
	/* The driver tries to reach MPS, and to repair /dev itself or with nvidia-modprobe. */
	.optional_calls = "connect chown execve fork mkdir mknod mknodat symlink",
	/* These hold the server user's settings, and a profiler's request to be loaded. */
	.optional_files = (const char *const[]){"*/.nv/*", "/dev/shm/cuda_injection_*", NULL},
	.prepare = prepare,
};
