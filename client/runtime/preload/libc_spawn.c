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

OMR_INTERPOSE(system)
OMR_INTERPOSE(popen)
OMR_INTERPOSE(posix_spawn)
OMR_INTERPOSE(posix_spawnp)
OMR_INTERPOSE(vfork) /* NOLINT(bugprone-unsafe-functions): the program calls it, not we */

OMR_EXPORT int system(const char *command)
{
	omr_sync_for_child();
	return next_system()(command);
}

OMR_EXPORT FILE *popen(const char *command, const char *mode)
{
	omr_sync_for_child();
	return next_popen()(command, mode);
}

OMR_EXPORT int posix_spawn(pid_t *child, const char *path,
			   const posix_spawn_file_actions_t *actions,
			   const posix_spawnattr_t *attributes, char *const argv[],
			   char *const environment[])
{
	omr_sync_for_child();
	return next_posix_spawn()(child, path, actions, attributes, argv, environment);
}

OMR_EXPORT int posix_spawnp(pid_t *child, const char *file,
			    const posix_spawn_file_actions_t *actions,
			    const posix_spawnattr_t *attributes, char *const argv[],
			    char *const environment[])
{
	omr_sync_for_child();
	return next_posix_spawnp()(child, file, actions, attributes, argv, environment);
}

/* trampolines.S calls this, and jumps to the function that it returns. */
pid_t (*omr_before_vfork(void))(void);

pid_t (*omr_before_vfork(void))(void)
{
	omr_sync_for_child();
	return next_vfork();
}
