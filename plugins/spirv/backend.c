/* The table of the `spirv` backend, and the opening and closing of a device. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/util/units.h"
#include "plugins/spirv/device.h"

static void close_device(struct omr_device *handle)
{
	struct omr_cl_device *dev = omr_cl_device_of(handle);

	for (struct omr_range *buffer; (buffer = omr_ranges_from(&dev->buffers, 0));)
		omr_spirv_release(dev, buffer->begin, buffer->end - buffer->begin);
	if (dev->queue)
		omr_cl.ReleaseCommandQueue(dev->queue);
	if (dev->context)
		omr_cl.ReleaseContext(dev->context);
	free(dev->listed.at);
	free(dev);
}

static bool create_queue(struct omr_cl_device *dev, struct omr_error *err)
{
	const cl_queue_properties timed[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
	cl_int status;

	dev->context = omr_cl.CreateContext(NULL, 1, &dev->id, NULL, NULL, &status);
	if (dev->context)
		dev->queue = omr_cl.CreateCommandQueueWithProperties(dev->context, dev->id, timed,
								     &status);
	return omr_cl_check(status, "open the device", err);
}

static bool open_device(uint32_t index, const struct omr_settings *settings,
			struct omr_device **out, struct omr_error *err)
{
	struct omr_cl_device *dev = malloc(sizeof(*dev));

	if (!dev)
		return omr_fail_memory(err);
	*dev = (struct omr_cl_device){.settings = settings, .progress.idle = true};
	if (!omr_spirv_select(index, dev, err) || !create_queue(dev, err)) {
		close_device((struct omr_device *)dev);
		return false;
	}
	if (settings->stack_size > dev->info.stack_cap)
		settings->log(OMR_LOG_NOTICE,
			      "Scratch memory size will be set to %" PRIu64
			      ": LIBOMPTARGET_STACK_SIZE asks for %" PRIu64
			      " bytes, and a thread of this device has at most %s",
			      dev->info.stack_cap, settings->stack_size,
			      omr_size_text(dev->info.stack_cap).text);
	*out = (struct omr_device *)dev;
	return true;
}

static bool has_destructors(const struct omr_module *module)
{
	(void)module;
	return false;
}

static bool allocate(struct omr_device *handle, uint64_t size, uint64_t *address,
		     struct omr_error *err)
{
	return omr_spirv_allocate(omr_cl_device_of(handle), size, address, err);
}

static void release(struct omr_device *handle, uint64_t address, uint64_t size)
{
	omr_spirv_release(omr_cl_device_of(handle), address, size);
}

static bool report_progress(struct omr_device *handle, bool wait, struct omr_progress *progress,
			    struct omr_error *err)
{
	(void)wait, (void)err;
	*progress = omr_cl_device_of(handle)->progress;
	return true;
}

const struct omr_backend omr_backend = {
	.sandbox_needs = &omr_spirv_sandbox,
	.count = omr_spirv_count,
	.describe = omr_spirv_describe,
	.open = open_device,
	.close = close_device,
	.load = omr_spirv_load,
	.has_destructors = has_destructors,
	.unload = omr_spirv_unload,
	.allocate = allocate,
	.release = release,
	.write = omr_spirv_write,
	.read = omr_spirv_read,
	.copy = omr_spirv_copy,
	.launch = omr_spirv_launch,
	.progress = report_progress,
};
