/* An open GPU, and the entries of the backend table that backend.c does not define itself. */
#ifndef OMR_PLUGINS_GPU_DEVICE_H
#define OMR_PLUGINS_GPU_DEVICE_H

#include "plugins/gpu/pool.h"
#include "plugins/gpu/staging.h"

struct omr_gpu_device {
	const struct omr_settings *settings;
	struct omr_driver *driver;
	struct omr_gpu_properties properties;
	struct omr_queue queue;
	struct omr_staging staging;
	struct omr_pool pool;
	OMR_ARRAY(uint64_t) parameters; /* a buffer that each launch reuses */
	bool warned_of_rpc;
};

static inline struct omr_gpu_device *omr_gpu_device_of(struct omr_device *handle)
{
	return (struct omr_gpu_device *)handle;
}

/* These implement `load`, `has_destructors`, `unload` and `launch` of plugins/backend.h. */
bool omr_gpu_load(struct omr_device *handle, const void *image, size_t size,
		  struct omr_symbol *symbols, size_t symbol_count, struct omr_module **out,
		  struct omr_error *err);
bool omr_gpu_has_destructors(const struct omr_module *loaded);
bool omr_gpu_unload(struct omr_device *handle, struct omr_module *loaded, struct omr_error *err);
bool omr_gpu_launch(struct omr_device *handle, const struct omr_launch *launch,
		    struct omr_error *err);

/* Runs a kernel that has no parameters on one thread, and waits for it. */
bool omr_gpu_run_single_thread(struct omr_gpu_device *dev, const struct omr_gpu_function *kernel,
			       struct omr_error *err);

#endif
