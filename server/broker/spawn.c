#include "server/broker/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/files.h"
#include "server/inboxes.h"

enum {
	HANDED = OMR_INBOXES_MEMORY + 1
};

static int make_output_file(void)
{
	int fd = memfd_create("omp-remote-output", MFD_CLOEXEC);

	/* Appending lets the worker empty the file under its kernels' feet. */
	if (fd >= 0)
		fcntl(fd, F_SETFL, O_APPEND);
	return fd;
}

/* `handed[n]` becomes descriptor n. Gives an error number. */
static int start(const char *path, const struct omr_spawn *spawn, const int handed[HANDED],
		 pid_t *pid)
{
	char number[16];
	const char *argv[] = {"omp-remote-worker", spawn->mode, spawn->backend, number, NULL};
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;
	int status = 0;

	snprintf(number, sizeof(number), "%u", spawn->number);
	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK |
						      POSIX_SPAWN_SETSIGDEF);
	posix_spawn_file_actions_init(&actions);
	/* The broker's own long-lived descriptors fill the low numbers, so none of these collide.
	 */
	for (int fd = 1; fd < HANDED && status == 0; fd++)
		if (handed[fd] >= 0)
			status = posix_spawn_file_actions_adddup2(&actions, handed[fd], fd);
	if (status == 0)
		status = posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
	if (status == 0)
		status = posix_spawn(pid, path, &actions, &attributes, (char **)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return status;
}

static void close_if_open(int fd)
{
	if (fd >= 0)
		close(fd);
}

bool omr_spawn_worker(const struct omr_spawn *spawn, struct omr_process *process,
		      struct omr_error *err)
{
	int handed[HANDED] =
		{[OMR_PIPE_MEMORY] = spawn->memory, [OMR_INBOXES_MEMORY] = spawn->inboxes},
	    sockets[2] = {-1, -1};
	struct omr_path path;
	pid_t pid;
	bool ok;

	if (!omr_path_beside_executable("../" OMR_PRIVATE_DIR "/omp-remote-worker", &path, err))
		return false;
	ok = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0;
	handed[OMR_PIPE_SOCKET] = sockets[1];
	handed[STDOUT_FILENO] = make_output_file();
	handed[STDERR_FILENO] = make_output_file();
	ok = ok && handed[STDOUT_FILENO] >= 0 && handed[STDERR_FILENO] >= 0 &&
	     (errno = start(path.text, spawn, handed, &pid)) == 0;
	if (ok) {
		*process = (struct omr_process){pid, sockets[0], handed[STDERR_FILENO]};
	} else {
		omr_error_set_errno(err, "the server cannot start a worker");
		close_if_open(sockets[0]);
		close_if_open(handed[STDERR_FILENO]);
	}
	close_if_open(sockets[1]);
	close_if_open(handed[STDOUT_FILENO]);
	return ok;
}
