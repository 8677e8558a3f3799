#include "plugins/cuda/device_files.h"

#include <glob.h>
#include <unistd.h>

#include "core/util/text.h"
#include "plugins/common/dynamic_api.h"
#include "plugins/gpu/driver.h"

#define KERNEL_DRIVER "/proc/driver/nvidia"

enum {
	MAX_GPUS = 255 /* the next minor number is nvidiactl's */
};

static bool exists(const char *path)
{
	return access(path, F_OK) == 0;
}

/* Counts /dev/nvidiaN by trying each name, since the sandbox does not let a worker list /dev. */
static size_t count_gpu_files(void)
{
	size_t count = 0;

	for (int minor = 0; minor < MAX_GPUS; minor++)
		count += exists(omr_text_format("/dev/nvidia%d", minor).text);
	return count;
}

static size_t count_gpus(void)
{
	glob_t gpus = {0};
	size_t count;

	glob(KERNEL_DRIVER "/gpus/*", GLOB_NOSORT, NULL, &gpus);
	count = gpus.gl_pathc;
	globfree(&gpus);
	return count;
}

const char *omr_cuda_missing_device_file(void)
{
	if (!exists(KERNEL_DRIVER))
		return NULL;
	if (!exists("/dev/nvidiactl"))
		return "/dev/nvidiactl";
	if (!exists("/dev/nvidia-uvm"))
		return "/dev/nvidia-uvm";
	return count_gpu_files() ? NULL : "/dev/nvidia0";
}

static void start_driver(void *unused)
{
	uint32_t count;

	(void)unused;
	omr_driver_count(&count, NULL);
}

void omr_cuda_make_device_files(void)
{
	/* nvidia-modprobe also loads the kernel module, if that is absent. */
	bool lacking = exists(KERNEL_DRIVER)
			       ? omr_cuda_missing_device_file() || count_gpu_files() < count_gpus()
			       : exists("/usr/bin/nvidia-modprobe");

	if (lacking)
		omr_run_in_child(start_driver, NULL);
}
