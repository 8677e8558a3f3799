/*
 * Interposes on the ways to start a process that bypass fork()'s handlers. Each first waits for the
 * kernels that are assumed finished, since the new process may act on their success.
 */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/runtime/preload/interpose.h"
#include "client/runtime/session/sync.h"

#define SPAWN(...) OMR_WRAP(omr_sync_for_child(), __VA_ARGS__)
#define POSIX_SPAWN(name)                                                                  \
	SPAWN(int, name,                                                                   \
	      (pid_t * child, const char *file, const posix_spawn_file_actions_t *actions, \
	       const posix_spawnattr_t *attributes, char *const argv[],                    \
	       char *const environment[]),                                                 \
	      child, file, actions, attributes, argv, environment)

SPAWN(int, system, (const char *command), command)
SPAWN(FILE *, popen, (const char *command, const char *mode), command, mode)
POSIX_SPAWN(posix_spawn)
POSIX_SPAWN(posix_spawnp)

OMR_INTERPOSE(vfork) /* NOLINT(bugprone-unsafe-functions): the program calls it, not we */

/* trampolines.S calls this, and jumps to the function that it returns. */
pid_t (*omr_before_vfork(void))(void);

pid_t (*omr_before_vfork(void))(void)
{
	omr_sync_for_child();
	return next_vfork();
}
