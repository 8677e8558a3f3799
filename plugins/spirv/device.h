/*
 * The `spirv` backend: it runs clang's SPIR-V images on any OpenCL device that accepts them.
 *
 * Each call has done its work when it returns, so nothing is ever in flight, and a crash of a CPU
 * device happens during the launch that caused it.
 */
#ifndef OMR_PLUGINS_SPIRV_DEVICE_H
#define OMR_PLUGINS_SPIRV_DEVICE_H

#include "core/image/spirv/image.h"
#include "core/util/ranges.h"
#include "plugins/backend.h"
#include "plugins/common/limits.h"
#include "plugins/spirv/api.h"

/* The device that is open, or being described. */
extern struct omr_cl_device {
	const struct omr_settings *settings;
	struct omr_device_info info;
	struct omr_gpu_limits limits;
	uint64_t largest_buffer;
	cl_device_id id;
	cl_context context;
	cl_command_queue queue;
	struct omr_progress progress;

	struct omr_ranges buffers, variables;
	uint64_t allocated;
	uint64_t generation;	  /* counts the changes to `buffers` */
	OMR_ARRAY(void *) listed; /* room to list the buffers for a kernel */

	uint64_t scratch, scratch_size; /* the SPIR-V device runtime's buffer */
} omr_cl_device;

struct omr_cl_kernel {
	const struct omr_spirv_image *image;
	const struct omr_spirv_kernel *source;
	cl_kernel handle;
	struct omr_gpu_needs needs;
	uint64_t generation; /* the device's, when the kernel was last given the buffers */
};

struct omr_cl_variable {
	struct omr_range range;
	const struct omr_cl_module *module; /* NULL unless `range` is in the device's `variables` */
};

struct omr_cl_module {
	struct omr_spirv_image image;
	cl_program program;
	cl_kernel copy;
	size_t symbol_count;
	struct {
		struct omr_cl_kernel kernel;
		struct omr_cl_variable variable;
	} symbols[]; /* each uses the member for its kind */
};

/* sandbox.c */
extern const struct omr_sandbox_needs omr_spirv_sandbox;

/* devices.c */
bool omr_spirv_count(uint32_t asked, uint32_t *count, struct omr_error *err);
bool omr_spirv_describe(uint32_t index, struct omr_device_info *info, struct omr_error *err);
/* Finds a device, and fills in the fields of omr_cl_device that need no OpenCL context. */
bool omr_spirv_select(uint32_t index, struct omr_error *err);

/* memory.c */
bool omr_spirv_allocate(uint64_t size, uint64_t *address, struct omr_error *err);
/* Frees a buffer. Does nothing if `address` is 0. */
void omr_spirv_release(uint64_t address, uint64_t size);
bool omr_spirv_write(uint64_t to, const void *from, size_t size, struct omr_error *err);
bool omr_spirv_read(void *to, uint64_t from, size_t size, uint64_t following,
		    struct omr_error *err);
bool omr_spirv_copy(uint64_t to, uint64_t from, uint64_t size, struct omr_error *err);
/* Copies between buffers and the worker's memory. Neither end may be a program's variable. */
bool omr_spirv_memcpy(void *to, const void *from, size_t size, struct omr_error *err);
/* Lets the kernel follow pointers to any buffer. */
bool omr_spirv_expose_buffers(struct omr_cl_kernel *kernel, struct omr_error *err);

/* module.c */
bool omr_spirv_load(struct omr_backend_image *image, struct omr_error *err);
bool omr_spirv_unload(struct omr_module *loaded, struct omr_error *err);

/* launch.c */
bool omr_spirv_launch(const struct omr_launch *launch, struct omr_error *err);
bool omr_spirv_pass_pointer(cl_kernel kernel, uint32_t parameter, uint64_t address,
			    struct omr_error *err);
/* Runs a kernel whose parameters are set, and adds its time to `nanoseconds` unless NULL. */
bool omr_spirv_run(cl_kernel kernel, size_t groups, size_t group_size, uint64_t *nanoseconds,
		   struct omr_error *err);

#endif
