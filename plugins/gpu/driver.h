/*
 * The calls that the shared GPU code needs from a vendor. Each GPU backend is the code in this
 * directory, linked with one implementation of these calls.
 *
 * A step is one copy or one kernel. Steps are numbered from 1, and the device must run them in
 * order. Step n is submitted only once step n - OMR_QUEUE_DEPTH + 1 is known to be done, so n %
 * OMR_QUEUE_DEPTH picks resources that nothing uses, not even as the predecessor of another step.
 *
 * Failures follow plugins/backend.h. The calls that free never fail.
 */
#ifndef OMR_PLUGINS_GPU_DRIVER_H
#define OMR_PLUGINS_GPU_DRIVER_H

#include "plugins/common/geometry.h"

enum {
	OMR_QUEUE_DEPTH = 256
};

struct omr_gpu_properties {
	struct omr_device_info info;
	struct omr_gpu_limits limits;
	uint64_t clock_frequency;
	uint64_t resident_warps;
	uint64_t heap_size; /* bytes to allocate for each image's malloc; 0 if the driver does */
	/* True if omr_driver_poll() may report a fault for earlier kernels that succeeded. */
	bool imprecise_faults;
	bool clears; /* omr_driver_copy() takes OMR_COPY_ZEROS */
};

static inline uint64_t omr_gpu_resident_threads(const struct omr_gpu_properties *properties)
{
	return properties->resident_warps * properties->limits.warp_size;
}

/* A loaded kernel. The backend table's struct omr_kernel is a handle to this. */
struct omr_gpu_function {
	uint64_t handle;
	const struct omr_gpu_image *image;
	const struct omr_kernel_info *info;
	struct omr_gpu_needs needs;
	bool is_brief; /* its last launch took so little time that the next need not be timed alone
			*/
};

struct omr_dispatch {
	struct omr_gpu_function *function;
	struct omr_geometry geometry;
	uint32_t clause_shared_memory; /* the construct's own part of geometry.shared_memory */
	const void *parameters;	       /* info->parameter_size bytes, read during the call only */
};

enum omr_copy_direction {
	OMR_COPY_TO_DEVICE, /* from pinned memory */
	OMR_COPY_FROM_DEVICE,
	OMR_COPY_WITHIN_DEVICE,
	OMR_COPY_ZEROS, /* has no source */
};

extern const struct omr_sandbox_needs omr_driver_sandbox;

/*
 * Hides the other GPUs from a driver that is not yet loaded, if it would spend time on them.
 * Returns the index that the device then has.
 */
uint32_t omr_driver_select(uint32_t index, const char *device_id);
/* Loads the driver and counts its devices, failing if none. Call this before any call below. */
bool omr_driver_count(uint32_t *count, struct omr_error *err);
bool omr_driver_describe(uint32_t index, struct omr_gpu_properties *out, struct omr_error *err);

/* Opens the device that the calls below act on. `settings` must outlive the device. */
bool omr_driver_open(uint32_t index, const struct omr_settings *settings,
		     struct omr_gpu_properties *properties, struct omr_error *err);
void omr_driver_close(void);

/* Allocate and free device memory and pinned memory. The caller frees only what no step uses. */
bool omr_driver_allocate(uint64_t size, uint64_t *address, struct omr_error *err);
void omr_driver_free(uint64_t address);
bool omr_driver_allocate_pinned(size_t size, void **out, struct omr_error *err);
void omr_driver_free_pinned(void *memory);
/* Implements `free_memory` of plugins/backend.h. */
uint64_t omr_driver_free_memory(void);

bool omr_driver_load(const struct omr_gpu_image *image, uint64_t *module, struct omr_error *err);
void omr_driver_unload(uint64_t module);
bool omr_driver_find_variable(uint64_t module, const char *name, uint64_t *address, uint64_t *size,
			      struct omr_error *err);
/* Finds the kernel that function->image and function->info describe, and sets the other fields. */
bool omr_driver_find_function(uint64_t module, struct omr_gpu_function *function,
			      struct omr_error *err);

/* Submits a copy. After a failure, the caller uses the step number again. */
bool omr_driver_copy(uint64_t step, enum omr_copy_direction direction, uint64_t to, uint64_t from,
		     uint64_t size, struct omr_error *err);
/* Submits a kernel. After a failure, the caller uses the step number again. */
bool omr_driver_dispatch(uint64_t step, const struct omr_dispatch *dispatch, struct omr_error *err);

/*
 * Sets `done` if the step has finished; with `wait`, waits for that. Even on a lost device, this
 * succeeds for the steps up to the last kernel that succeeded.
 */
bool omr_driver_poll(uint64_t step, bool wait, bool *done, struct omr_error *err);
/*
 * Returns how many nanoseconds a finished kernel took, or 0 if the device cannot say. Brief kernels
 * that ran in a row may get equal shares of their time. Call it in the order of the steps.
 */
uint64_t omr_driver_duration(uint64_t step);
/* Writes out what kernels have printed. The queue must be idle, or the device lost. */
void omr_driver_flush_output(void);

#endif
