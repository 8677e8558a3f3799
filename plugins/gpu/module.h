/* An image that is loaded on a GPU. module.c loads it, and module_init.c initialises it. */
#ifndef OMR_PLUGINS_GPU_MODULE_H
#define OMR_PLUGINS_GPU_MODULE_H

#include <sys/queue.h>

#include "core/util/span.h"
#include "plugins/gpu/device.h"

struct omr_gpu_module {
	struct omr_gpu_image image;
	uint64_t handle;
	struct omr_gpu_function *kernels; /* indexed like image.kernels */
	omr_span_list allocations;	  /* device memory that lasts as long as the module */
	LIST_ENTRY(omr_gpu_module) link;
};

extern LIST_HEAD(omr_gpu_modules, omr_gpu_module) omr_gpu_modules;

bool omr_module_find_kernel(struct omr_gpu_module *module, const char *name,
			    struct omr_gpu_function **out, struct omr_error *err);
/* Reads a device variable that holds one address. */
bool omr_module_read_word(struct omr_gpu_module *module, const char *name, uint64_t *word,
			  struct omr_error *err);
/* Writes a device variable. Does nothing if the image has no such variable. */
bool omr_module_set_variable(struct omr_gpu_module *module, const char *name, const void *value,
			     size_t size, struct omr_error *err);
/* Allocates memory for the module's lifetime, and uploads `content` unless it is NULL. */
bool omr_module_allocate(struct omr_gpu_module *module, const void *content, uint64_t size,
			 uint64_t *address, struct omr_error *err);

/* Sets up LLVM's device runtime, then runs the constructors. The symbols must be resolved. */
bool omr_module_init(struct omr_gpu_module *module, const struct omr_symbol *symbols,
		     size_t symbol_count, struct omr_error *err);
bool omr_module_has_destructors(const struct omr_gpu_module *module);
/* Runs the image's destructors. */
bool omr_module_fini(struct omr_gpu_module *module, struct omr_error *err);

#endif
