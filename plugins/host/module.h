/* A loaded x86_64 image and its kernels. */
#ifndef OMR_PLUGINS_HOST_MODULE_H
#define OMR_PLUGINS_HOST_MODULE_H

#include "plugins/backend.h"

struct omr_kernel {
	const struct omr_module *module;
	const char *name;
	void (*code)(void);
	bool forks; /* it may open a parallel region */
};

bool omr_host_module_load(const void *image, size_t size, struct omr_symbol *symbols, size_t count,
			  struct omr_module **out, struct omr_error *err);
bool omr_host_module_has_destructors(const struct omr_module *module);
void omr_host_module_unload(struct omr_module *module);

/* Returns when the kernel does. */
bool omr_host_kernel_call(const struct omr_launch *launch, struct omr_error *err);

#endif
