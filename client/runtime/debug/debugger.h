/*
 * Tells gdb of the workers of `omp-remote run --debug`. Its script, client/cli/omp-remote.gdb, has
 * a breakpoint on a function here. Without that script, the user is told instead.
 */
#ifndef OMR_CLIENT_RUNTIME_DEBUG_DEBUGGER_H
#define OMR_CLIENT_RUNTIME_DEBUG_DEBUGGER_H

#include <stdbool.h>
#include <stdint.h>

bool omr_debugger_is_gdb(void);
/* Has the debugger attach to a device's worker. Does nothing outside such a run. */
void omr_debugger_attach(uint32_t device, uint32_t process);
/* Has the debugger let go of the workers, which are about to end. Safe in a signal handler. */
void omr_debugger_detach(void);

#endif
