/* The preload: what it adds to the environment, and which programs it cannot reach. */
#ifndef OMR_CLIENT_CLI_PRELOAD_H
#define OMR_CLIENT_CLI_PRELOAD_H

#include "core/util/error.h"

/* Adds the preload to this process's environment. Doing so twice changes nothing. */
bool omr_preload_install(struct omr_error *err);

/*
 * preloadable.c: fails if the program would run without the preload, and so on this machine.
 * It warns of one that was built without an offload target, and tells `warned`, unless that is
 * NULL.
 */
bool omr_preload_check(const char *path, bool *warned, struct omr_error *err);

#endif
