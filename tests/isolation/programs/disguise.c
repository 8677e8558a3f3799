/*
 * Installed as the host back end, this runs real kernels under another back end's profile:
 * that of the module DISGUISE_AS, or else one for a compiler. DISGUISE_OF is the real module.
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

__attribute__((constructor)) static void disguise(void)
{
	const char *other = getenv("DISGUISE_AS");
	const struct omr_sandbox_needs *profile =
		other ? table_of(other, RTLD_LOCAL)->sandbox_needs : &of_a_compiler;
	pthread_t thread;

	table = *table_of(getenv("DISGUISE_OF"), RTLD_GLOBAL);
	table.sandbox_needs = profile;
	if (getenv("DISGUISE_HASTILY"))
		pthread_create(&thread, NULL, idle, NULL);
	if (getenv("DISGUISE_STUCK"))
		idle(NULL);
}
