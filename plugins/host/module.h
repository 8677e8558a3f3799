/* Loads an x86_64 image, binds its symbols and calls its kernels. */
#ifndef OMR_PLUGINS_HOST_MODULE_H
#define OMR_PLUGINS_HOST_MODULE_H

#include "plugins/backend.h"
#include "plugins/host/loader.h"

struct omr_host_kernel {
	const struct omr_host_module *module;
	const char *name;
	void (*code)(void);
	bool forks; /* it may open a parallel region */
};

struct omr_host_module {
	struct omr_shared_object object;
	unsigned clang_version; /* 0 if unknown */
	bool has_destructors;
	struct omr_host_kernel kernels[];
};

static inline const struct omr_host_kernel *omr_host_kernel_of(const struct omr_launch *launch)
{
	return (const struct omr_host_kernel *)launch->kernel;
}

/* Loads an image and fills in its symbols, as the `load` of struct omr_backend describes. */
bool omr_host_module_load(const void *image, size_t size, struct omr_symbol *symbols, size_t count,
			  struct omr_host_module **out, struct omr_error *err);
void omr_host_module_unload(struct omr_host_module *module);

/* Runs the kernel on the calling thread, and returns when it has finished. */
bool omr_host_kernel_call(const struct omr_launch *launch, struct omr_error *err);

#endif
