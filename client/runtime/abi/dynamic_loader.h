/*
 * Finding the definitions that this library hides, in a process where they may have been loaded
 * locally, as by Python, or not at all.
 *
 * These call the dynamic loader, which holds its lock while a library registers with us. So no
 * caller may hold a lock of ours.
 */
#ifndef OMR_CLIENT_RUNTIME_ABI_DYNAMIC_LOADER_H
#define OMR_CLIENT_RUNTIME_ABI_DYNAMIC_LOADER_H

#include "core/os/path.h"
#include "core/util/ranges.h"

struct omr_loaded_object {
	const char *path; /* "" for the program */
	struct omr_range addresses;
};

/* Fails if the address is in no loaded file. */
bool omr_loader_object_at(const void *address, struct omr_loaded_object *object);
/* The folder that holds this library. */
bool omr_loader_own_directory(struct omr_path *directory, struct omr_error *err);
bool omr_loader_is_own_address(const void *address);

/* The next definition after ours that everyone sees, or NULL. */
void *omr_loader_find_global(const char *name);
/* A definition that code at `caller` could see, or failing that, anyone's. It stays loaded. */
void *omr_loader_find_local(const char *name, const void *caller);
/* The one, or else the other. */
void *omr_loader_find(const char *name, const void *caller);

#endif
