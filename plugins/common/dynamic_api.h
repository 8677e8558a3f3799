/*
 * Finds and opens a vendor's shared library at run time, so that one build serves machines with and
 * without the driver. A backend has one such library.
 */
#ifndef OMR_PLUGINS_COMMON_DYNAMIC_API_H
#define OMR_PLUGINS_COMMON_DYNAMIC_API_H

#include "plugins/backend.h"

/* A directory to search: `path` itself, or `path` under each prefix that `variable` lists. */
struct omr_dynamic_api_search_dir {
	const char *variable; /* holds prefixes, separated by colons; or NULL */
	const char *path;     /* a glob(3) pattern, of which the last match is tried first */
};

/* The entry of `search_dirs` that stands for the dynamic loader's own search. */
#define OMR_DEFAULT_SEARCH_PATH {NULL, NULL}

struct omr_dynamic_api_symbol {
	const char *name;
	void *pointer; /* the address of a function pointer */
};

struct omr_dynamic_api {
	const char *backend, *soname;
	const char *product; /* what errors tell the user to install */
	const struct omr_dynamic_api_search_dir *search_dirs;
	const struct omr_dynamic_api_symbol *imports;
	size_t search_dir_count, import_count;
	const char *data_path; /* files that it reads, relative to its directory; or NULL */
};

/*
 * Finds the library in the first search directory that has it. Lets the sandbox read the library,
 * its dependencies, and the libraries and `data_path` beside each. Call this from `prepare`.
 * Returns true if the library loads; if not, omr_dynamic_api_import() reports why.
 */
bool omr_dynamic_api_find(const struct omr_dynamic_api *library, const struct omr_sandbox *sandbox);
/* Opens the library and looks up its `imports`. Nothing closes it, as drivers start threads. */
bool omr_dynamic_api_import(const struct omr_dynamic_api *library, struct omr_error *err);

/*
 * Runs `function` in a child process and waits for it, so that `prepare` can use a driver without
 * loading it. Returns false if the child did not start or did not exit normally.
 */
bool omr_run_in_child(void (*function)(void *context), void *context);

#endif
