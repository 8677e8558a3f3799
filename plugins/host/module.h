/* Loads an x86_64 image, binds its symbols and calls its kernels. */
#ifndef OMR_PLUGINS_HOST_MODULE_H
#define OMR_PLUGINS_HOST_MODULE_H

#include "plugins/backend.h"
#include "plugins/host/loader.h"

struct omr_host_kernel {
	const struct omr_host_module *module;
	const char *name;
	void (*code)(void);
	bool forks, has_teams; /* it may open a parallel region, or a teams region */
	bool is_one_team;      /* it is the code of one team, as on a GPU; flang makes these */
};

struct omr_host_module {
	struct omr_shared_object object;
	unsigned clang_version; /* 0 if unknown */
	struct omr_host_kernel kernels[];
};

extern const struct omr_settings *omr_host_settings; /* the open device's */

static inline const struct omr_host_kernel *omr_host_kernel_of(const struct omr_launch *launch)
{
	return (const struct omr_host_kernel *)launch->kernel;
}

/* These implement `load` and `unload` of plugins/backend.h. */
bool omr_host_module_load(struct omr_backend_image *image, struct omr_error *err);
bool omr_host_module_unload(struct omr_module *loaded, struct omr_error *err);

/* Fails if it is not known how to pass the launch's arguments. */
bool omr_host_kernel_check(const struct omr_launch *launch, struct omr_error *err);
/* Runs a checked kernel on the calling thread, and returns when it has finished. */
void omr_host_kernel_call(const struct omr_launch *launch);
/* Calls a function with two lists of words as its arguments. */
void omr_host_call(void (*function)(void), const uint64_t *first, size_t first_count,
		   const uint64_t *rest, size_t rest_count);

#endif
