/* Opening a vendor's library at run time, so that one build serves nodes with and without it. */
#ifndef OMR_PLUGINS_GPU_LIBRARY_H
#define OMR_PLUGINS_GPU_LIBRARY_H

#include <stddef.h>

#include "core/error.h"

struct omr_import {
	const char *name;
	void *pointer; /* the address of a function pointer */
};

/* Sets every pointer. The library stays for good: drivers start threads. */
bool omr_library_import(const char *soname, const char *product, const struct omr_import *imports,
			size_t count, struct omr_error *err);

#endif
