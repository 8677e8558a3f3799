/* The backend table that every GPU vendor shares. */
#include <inttypes.h>
#include <stdlib.h>

#include "plugins/gpu/device.h"

/* The pool's spares take at most the device's memory divided by this. */
enum {
	SPARE_DIVISOR = 4
};

static bool count_devices(uint32_t asked, uint32_t *count, struct omr_error *err)
{
	uint32_t present;

	if (!omr_driver_count(&present, err))
		return false;
	if (asked > present)
		return omr_fail(err, OMR_ERR_INVALID,
				"%" PRIu32 " devices were asked for, but the driver shows %" PRIu32,
				asked, present);
	*count = asked ? asked : present;
	return true;
}

static bool open_device(uint32_t index, const struct omr_settings *settings,
			struct omr_device **out, struct omr_error *err)
{
	struct omr_gpu_device *dev;
	uint32_t count;

	index = omr_driver_select(index, settings->device_id);
	if (!count_devices(index + 1, &count, err))
		return false;
	dev = calloc(1, sizeof(*dev));
	if (!dev)
		return omr_fail_memory(err);
	if (!omr_driver_open(index, settings, &dev->driver, &dev->properties, err))
		goto free_device;

	dev->settings = dev->queue.settings = settings;
	dev->queue.driver = dev->driver;
	dev->queue.imprecise_faults = dev->properties.imprecise_faults;
	dev->pool.queue = &dev->queue;
	dev->pool.staging = &dev->staging;
	dev->pool.spare_limit =
		omr_min(dev->properties.info.memory,
			settings->memory_limit ? settings->memory_limit : UINT64_MAX) /
		SPARE_DIVISOR;
	if (!omr_staging_open(&dev->staging, &dev->queue, err))
		goto close_driver;
	*out = (struct omr_device *)dev;
	return true;

close_driver:
	omr_driver_close(dev->driver);
free_device:
	free(dev);
	return false;
}

static void close_device(struct omr_device *handle)
{
	struct omr_gpu_device *dev = omr_gpu_device_of(handle);
	struct omr_error ignored;

	omr_queue_drain(&dev->queue, &ignored);
	omr_pool_close(&dev->pool);
	omr_staging_close(&dev->staging);
	omr_driver_close(dev->driver);
	free(dev->parameters.at);
	free(dev);
}

static bool allocate(struct omr_device *handle, uint64_t size, uint64_t *address,
		     struct omr_error *err)
{
	return omr_pool_allocate(&omr_gpu_device_of(handle)->pool, size, address, err);
}

static void release(struct omr_device *handle, uint64_t address, uint64_t size)
{
	(void)size;
	omr_pool_release(&omr_gpu_device_of(handle)->pool, address);
}

static bool write_bytes(struct omr_device *handle, uint64_t to, const void *from, size_t size,
			struct omr_error *err)
{
	return omr_staging_write(&omr_gpu_device_of(handle)->staging, to, from, size, err);
}

static bool read_bytes(struct omr_device *handle, void *to, uint64_t from, size_t size,
		       uint64_t following, struct omr_error *err)
{
	return omr_staging_read(&omr_gpu_device_of(handle)->staging, to, from, size, following,
				err);
}

static bool copy_bytes(struct omr_device *handle, uint64_t to, uint64_t from, uint64_t size,
		       struct omr_error *err)
{
	/* An empty copy would never signal its end. */
	return !size || omr_queue_copy(&omr_gpu_device_of(handle)->queue, OMR_COPY_WITHIN_DEVICE,
				       to, from, size, err);
}

static bool report_progress(struct omr_device *handle, bool wait, struct omr_progress *progress,
			    struct omr_error *err)
{
	struct omr_queue *queue = &omr_gpu_device_of(handle)->queue;
	uint64_t before = queue->launches;
	bool ok = wait ? omr_queue_drain(queue, err) : omr_queue_poll(queue, err);

	*progress = (struct omr_progress){
		.launches = queue->launches,
		.nanoseconds = queue->nanoseconds,
		.idle = queue->finished == queue->submitted,
	};
	if (ok && !wait && progress->idle && queue->launches != before)
		omr_driver_flush_output(queue->driver);
	return ok;
}

const struct omr_backend omr_backend = {
	.sandbox_needs = &omr_driver_sandbox,
	.count = count_devices,
	.describe = omr_driver_describe,
	.open = open_device,
	.close = close_device,
	.load = omr_gpu_load,
	.has_destructors = omr_gpu_has_destructors,
	.unload = omr_gpu_unload,
	.allocate = allocate,
	.release = release,
	.write = write_bytes,
	.read = read_bytes,
	.copy = copy_bytes,
	.launch = omr_gpu_launch,
	.progress = report_progress,
};
