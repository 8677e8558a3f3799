/* Pass-through: finds stock libomptarget where the dynamic loader would have without our stub. */
#ifndef OMR_CLIENT_RUNTIME_PRELOAD_PASSTHROUGH_H
#define OMR_CLIENT_RUNTIME_PRELOAD_PASSTHROUGH_H

#include "core/util/error.h"

/*
 * Loads the libomptarget that the program was linked against, in whose place the loader has
 * found a stub. Sets `*handle` to NULL if nothing in the process needs libomptarget.
 */
bool omr_passthrough_open(void **handle, struct omr_error *err);

#endif
