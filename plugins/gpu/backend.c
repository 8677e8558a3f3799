/* The backend table that every GPU vendor shares. */
#include <inttypes.h>

#include "plugins/gpu/device.h"
#include "plugins/gpu/pool.h"
#include "plugins/gpu/queue.h"
#include "plugins/gpu/staging.h"

struct omr_gpu_device omr_gpu;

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

static bool describe(uint32_t index, struct omr_device_info *info, struct omr_error *err)
{
	if (!omr_driver_describe(index, &omr_gpu.properties, err))
		return false;
	*info = omr_gpu.properties.info;
	info->shared_memory = omr_gpu.properties.limits.max_shared_memory;
	return true;
}

static bool open_device(uint32_t index, const struct omr_settings *settings, struct omr_error *err)
{
	uint32_t count;

	index = omr_driver_select(index, settings->device_id);
	omr_gpu.settings = settings;
	if (!count_devices(index + 1, &count, err) ||
	    !omr_driver_open(index, settings, &omr_gpu.properties, err))
		return false;
	if (omr_staging_open(err))
		return true;
	omr_driver_close();
	return false;
}

static void close_device(void)
{
	omr_queue_drain(NULL);
	omr_pool_close();
	omr_staging_close();
	omr_driver_close();
	omr_queue_reset();
}

static void release(uint64_t address, uint64_t size)
{
	(void)size;
	omr_pool_release(address);
}

static bool copy_bytes(uint64_t to, uint64_t from, uint64_t size, struct omr_error *err)
{
	/* An empty copy would never signal its end. */
	return !size || omr_queue_copy(OMR_COPY_WITHIN_DEVICE, to, from, size, err);
}

const struct omr_backend omr_backend = {
	.sandbox_needs = &omr_driver_sandbox,
	.count = count_devices,
	.describe = describe,
	.open = open_device,
	.close = close_device,
	.load = omr_gpu_load,
	.unload = omr_gpu_unload,
	.allocate = omr_pool_allocate,
	.free_memory = omr_driver_free_memory,
	.release = release,
	.owns = omr_gpu_owns,
	.write = omr_staging_write,
	.read = omr_staging_read,
	.view = omr_staging_view,
	.copy = copy_bytes,
	.launch = omr_gpu_launch,
	.progress = omr_queue_progress,
};
