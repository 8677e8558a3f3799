/* The open GPU, and the entries of the backend table that load images and launch kernels. */
#ifndef OMR_PLUGINS_GPU_DEVICE_H
#define OMR_PLUGINS_GPU_DEVICE_H

#include "plugins/gpu/driver.h"

extern struct omr_gpu_device {
	const struct omr_settings *settings;
	struct omr_gpu_properties properties;
} omr_gpu;

/* These implement `owns`, `load`, `unload` and `launch` of plugins/backend.h. */
bool omr_gpu_owns(uint64_t address, uint64_t size);
bool omr_gpu_load(struct omr_backend_image *image, struct omr_error *err);
bool omr_gpu_unload(struct omr_module *loaded, struct omr_error *err);
bool omr_gpu_launch(const struct omr_launch *launch, struct omr_error *err);

/* Runs a kernel that has no parameters on one thread, and waits for it. */
bool omr_gpu_run_single_thread(struct omr_gpu_function *kernel, struct omr_error *err);

#endif
