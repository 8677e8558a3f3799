/*
 * Finding and opening a vendor's library at run time, so that one build serves nodes with and
 * without it. A back end has one such library.
 */
#ifndef OMR_PLUGINS_COMMON_DYNAMIC_API_H
#define OMR_PLUGINS_COMMON_DYNAMIC_API_H

#include "plugins/backend.h"

/* A place to look for a library: the folder `path`, or that folder under a variable's prefixes. */
struct omr_dynamic_api_search_dir {
	const char *variable; /* holds prefixes, separated by colons; or NULL */
	const char *path;     /* a glob(3) pattern, of which the last match is tried first */
};

/* The place that stands for the dynamic loader's own search. */
#define OMR_DEFAULT_SEARCH_PATH {NULL, NULL}

struct omr_dynamic_api {
	const char *backend, *soname;
	const char *product; /* what to install */
	const struct omr_dynamic_api_search_dir *search_dirs;
	size_t search_dir_count;
	const char *data_path; /* files that it reads, relative to any of its libraries; or NULL */
};

struct omr_dynamic_api_symbol {
	const char *name;
	void *pointer; /* the address of a function pointer */
};

/*
 * Takes the library from the first place that has it, and lets the sandbox read it, what it
 * depends on, and the libraries beside those. Call it from `prepare`. Returns whether the library
 * loads; if not, omr_dynamic_api_import() will say why.
 */
bool omr_dynamic_api_find(const struct omr_dynamic_api *library, const struct omr_sandbox *sandbox);
/* Sets every pointer. The library stays for good: drivers start threads. */
bool omr_dynamic_api_import(const struct omr_dynamic_api *library,
			    const struct omr_dynamic_api_symbol *imports, size_t count,
			    struct omr_error *err);

/*
 * Runs a job in a child process and waits for it, so that `prepare` can use a driver without
 * loading it. Returns false if the child did not start or did not end well.
 */
bool omr_run_in_child(void (*function)(void *context), void *context);

#endif
