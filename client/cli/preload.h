/* Adds the library to LD_PRELOAD, and checks that a program would load it. */
#ifndef OMR_CLIENT_CLI_PRELOAD_H
#define OMR_CLIENT_CLI_PRELOAD_H

#include "core/os/argv.h"

#define OMR_LIBRARY "libomptarget-remote.so"

/* Appends each NAME=VALUE that this environment lacks for a program to offload remotely. */
bool omr_preload_settings(omr_argv *settings, struct omr_error *err);

/*
 * Fails if the program would run without the preload, and so on the client. Warns if it was built
 * without an offload target, and says so in `warned` (may be NULL). Defined in preload_check.c.
 */
bool omr_preload_check(const char *path, bool *warned, struct omr_error *err);

#endif
