/*
 * Installed as the host backend, this runs real kernels under another backend's sandbox:
 * that of the module SHIM_SANDBOX_OF, or else one for a compiler. SHIM_BACKEND is the real module.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "plugins/backend.h"

/* Not const, as the header has it. */
struct omr_backend table __asm__("omr_backend");

static bool allow_one_tool(const struct omr_sandbox *sandbox, struct omr_error *err)
{
	(void)err;
	sandbox->allow("/bin/true", OMR_ACCESS_EXECUTE);
	return true;
}

static const struct omr_sandbox_needs of_a_compiler = {
	.needs = OMR_NEEDS_DRIVER | OMR_NEEDS_TOOLS | OMR_NEEDS_SCRATCH_DIR,
	.prepare = allow_one_tool,
};

static const struct omr_backend *table_of(const char *path, int scope)
{
	return dlsym(dlopen(path, RTLD_NOW | scope), "omr_backend");
}

static void *idle(void *nothing)
{
	pause();
	return nothing;
}

__attribute__((constructor)) static void sandbox_shim(void)
{
	const char *other = getenv("SHIM_SANDBOX_OF");
	const struct omr_sandbox_needs *profile =
		other ? table_of(other, RTLD_LOCAL)->sandbox_needs : &of_a_compiler;
	pthread_t thread;

	table = *table_of(getenv("SHIM_BACKEND"), RTLD_GLOBAL);
	table.sandbox_needs = profile;
	if (getenv("SHIM_EARLY_THREAD"))
		pthread_create(&thread, NULL, idle, NULL);
	if (getenv("SHIM_HANG"))
		idle(NULL);
}
