/*
 * Finds loaded objects, and the definitions that this library hides. Those may have been loaded
 * locally, as by Python, or not at all.
 *
 * These functions call the dynamic loader, which holds its own lock while a library registers its
 * images. So a caller may hold none of this library's locks.
 */
#ifndef OMR_CLIENT_RUNTIME_ABI_DYNAMIC_LOADER_H
#define OMR_CLIENT_RUNTIME_ABI_DYNAMIC_LOADER_H

#include "core/os/path.h"
#include "core/util/ranges.h"

/* Only libomp defines this symbol, though the process may hold libgomp too. */
#define OMR_LIBOMP_SYMBOL "__kmpc_global_thread_num"

struct omr_loaded_object {
	const char *path; /* "" for the program */
	struct omr_range addresses;
	uint64_t base; /* what the addresses in its file are relative to */
};

/* Finds the executable or library that contains the address. Returns false if none does. */
bool omr_loader_object_at(const void *address, struct omr_loaded_object *object);
/* Returns a path that opens the object's file. */
const char *omr_loader_file_of(const struct omr_loaded_object *object);
/* Finds the directory that holds this library. */
bool omr_loader_own_directory(struct omr_path *directory, struct omr_error *err);
bool omr_loader_is_own_address(const void *address);

/* Returns the first definition in the global scope, even this library's, or NULL. */
void *omr_loader_find_first(const char *name);
/* Returns the next definition after this library's in the global scope, or NULL. */
void *omr_loader_find_global(const char *name);
/* Returns `name` from `caller`'s scope, else any object's, or NULL. Keeps its library loaded. */
void *omr_loader_find_local(const char *name, const void *caller);
/* Finds a symbol in the global scope after this library, then in local scopes; or returns NULL. */
void *omr_loader_find(const char *name, const void *caller);

#endif
