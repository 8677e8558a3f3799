/*
 * Loads an x86_64 image with dlopen.
 *
 * clang links an image against every library of the program, most of which its kernels never use
 * and the server may lack. Only the libraries that the image does use are loaded.
 */
#ifndef OMR_PLUGINS_HOST_LOADER_H
#define OMR_PLUGINS_HOST_LOADER_H

#include "core/image/elf.h"
#include "core/util/array.h"

struct omr_shared_object {
	void *handle;
	uint64_t base;		      /* what its addresses are relative to */
	OMR_ARRAY(uint64_t) segments; /* where each that holds data begins */
	int file;
	char *path; /* of that file, if it keeps a name */
};

/* Loads a copy of the image, with the unused libraries removed. `elf` describes the same bytes. */
bool omr_loader_open(const void *image, size_t size, Elf *elf, struct omr_shared_object *out,
		     struct omr_error *err);
void omr_loader_close(struct omr_shared_object *object);

#endif
