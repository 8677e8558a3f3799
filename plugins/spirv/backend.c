/* The table of the `spirv` backend, and the opening and closing of a device. */
#include <stdlib.h>

#include "plugins/spirv/device.h"

struct omr_cl_device omr_cl_device;

static void close_device(void)
{
	for (struct omr_range *buffer; (buffer = omr_ranges_from(&omr_cl_device.buffers, 0));)
		omr_spirv_release(buffer->begin, buffer->end - buffer->begin);
	if (omr_cl_device.queue)
		omr_cl.ReleaseCommandQueue(omr_cl_device.queue);
	if (omr_cl_device.context)
		omr_cl.ReleaseContext(omr_cl_device.context);
	free(omr_cl_device.listed.at);
}

static bool open_device(uint32_t index, const struct omr_settings *settings, struct omr_error *err)
{
	const cl_queue_properties timed[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
	cl_int status;

	if (!omr_spirv_select(index, err))
		return false;
	omr_cl_device.settings = settings;
	omr_cl_device.progress.idle = true;
	omr_cl_device.context =
		omr_cl.CreateContext(NULL, 1, &omr_cl_device.id, NULL, NULL, &status);
	if (omr_cl_device.context)
		omr_cl_device.queue = omr_cl.CreateCommandQueueWithProperties(
			omr_cl_device.context, omr_cl_device.id, timed, &status);
	if (!omr_cl_check(status, "open the device", err)) {
		close_device();
		return false;
	}
	omr_backend_warn_of_stack(settings, omr_cl_device.info.stack_cap,
				  "a thread of this device has no more");
	return true;
}

static bool report_progress(bool wait, struct omr_progress *progress, struct omr_error *err)
{
	(void)wait, (void)err;
	*progress = omr_cl_device.progress;
	return true;
}

const struct omr_backend omr_backend = {
	.sandbox_needs = &omr_spirv_sandbox,
	.count = omr_spirv_count,
	.describe = omr_spirv_describe,
	.open = open_device,
	.close = close_device,
	.load = omr_spirv_load,
	.unload = omr_spirv_unload,
	.allocate = omr_spirv_allocate,
	.release = omr_spirv_release,
	.write = omr_spirv_write,
	.read = omr_spirv_read,
	.copy = omr_spirv_copy,
	.launch = omr_spirv_launch,
	.progress = report_progress,
};
