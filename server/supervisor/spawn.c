#include "server/supervisor/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/util/array.h"
#include "server/common/worker_startup.h"

enum {
	FD_COUNT = OMR_MONITOR_SOCKET + 1
};

/* Holds the descriptors made for one worker. The second of each socket pair is the worker's. */
struct worker_fds {
	int shm[2], monitor[2], outputs[2];
};

static bool make_output_file(int *fd)
{
	*fd = memfd_create("omp-remote-output", MFD_CLOEXEC);
	/* O_APPEND lets the worker truncate the file while its kernels are writing to it. */
	return *fd >= 0 && fcntl(*fd, F_SETFL, O_APPEND) == 0;
}

static bool make_fds(struct worker_fds *fds)
{
	return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds->shm) == 0 &&
	       socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds->monitor) == 0 &&
	       make_output_file(&fds->outputs[0]) && make_output_file(&fds->outputs[1]);
}

static void close_all(const int *descriptors, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (descriptors[i] >= 0)
			close(descriptors[i]);
}

static bool send_config(const struct omr_spawn_params *spawn, int socket)
{
	struct omr_worker_config config = {.policy = *spawn->policy};
	struct omr_error too_long;

	if (spawn->device_id)
		snprintf(config.device_id, sizeof(config.device_id), "%s", spawn->device_id);
	/* The block store ignores "backends": it loads only directories named after a key. */
	if (spawn->cache_dir &&
	    !omr_path_format(&config.archive, &too_long, "%s/backends/%s/%s/snapshot",
			     spawn->cache_dir, spawn->backend, spawn->key))
		config.archive.text[0] = '\0';
	return send(socket, &config, sizeof(config), MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

/* Makes `inherited[n]` the child's descriptor n, through a copy that no dup2() can overwrite. */
static int add_dup_actions(posix_spawn_file_actions_t *actions, const int inherited[FD_COUNT],
			   int copies[FD_COUNT])
{
	int status = posix_spawn_file_actions_addopen(actions, 0, "/dev/null", O_RDONLY, 0);

	for (int fd = 0; fd < FD_COUNT; fd++) {
		copies[fd] = -1;
		if (status || inherited[fd] < 0)
			continue;
		copies[fd] = fcntl(inherited[fd], F_DUPFD_CLOEXEC, FD_COUNT);
		status = copies[fd] < 0 ? errno
					: posix_spawn_file_actions_adddup2(actions, copies[fd], fd);
	}
	return status;
}

static bool start(const char *path, const struct omr_spawn_params *spawn,
		  const struct worker_fds *fds, pid_t *pid)
{
	const int inherited[FD_COUNT] = {
		[STDIN_FILENO] = -1,
		[STDOUT_FILENO] = fds->outputs[0],
		[STDERR_FILENO] = fds->outputs[1],
		[OMR_SHM_SOCKET] = fds->shm[1],
		[OMR_SHM_MEMORY] = spawn->memory,
		[OMR_PEER_COPY_FD] = spawn->peer_copy_fd,
		[OMR_MONITOR_SOCKET] = fds->monitor[1],
	};
	char number[16];
	const char *argv[] = {"omp-remote-worker", spawn->mode, spawn->backend, number, NULL};
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;
	int status, copies[FD_COUNT];

	snprintf(number, sizeof(number), "%u", spawn->number);
	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK |
						      POSIX_SPAWN_SETSIGDEF);
	posix_spawn_file_actions_init(&actions);
	status = add_dup_actions(&actions, inherited, copies);
	if (status == 0)
		status = posix_spawn(pid, path, &actions, &attributes, (char **)argv, environ);
	close_all(copies, FD_COUNT);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	errno = status;
	return status == 0;
}

static bool start_monitor(const struct omr_spawn_params *spawn, const struct worker_fds *fds,
			  struct omr_spawned_worker *process, struct omr_error *err)
{
	struct omr_monitor_params params = {
		.pid = process->pid,
		.logs_sandbox = spawn->logs_sandbox,
		.limits = spawn->policy->limits,
		.socket = fds->monitor[0],
		.outputs = {fds->outputs[0], fds->outputs[1]},
	};

	snprintf(params.backend, sizeof(params.backend), "%s", spawn->backend);
	if (omr_monitor_start(&params, &process->monitor, err))
		return true;
	kill(process->pid, SIGKILL);
	waitpid(process->pid, NULL, 0);
	return false;
}

bool omr_spawn_worker(const struct omr_spawn_params *spawn, struct omr_spawned_worker *process,
		      struct omr_error *err)
{
	struct worker_fds fds = {{-1, -1}, {-1, -1}, {-1, -1}};
	struct omr_path path;
	bool ok;

	if (!omr_path_beside_executable("../" OMR_PRIVATE_DIR "/omp-remote-worker", &path, err))
		return false;
	ok = (make_fds(&fds) && send_config(spawn, fds.monitor[0]) &&
	      start(path.text, spawn, &fds, &process->pid)) ||
	     omr_fail_errno(err, "the server cannot start a worker");
	ok = ok && start_monitor(spawn, &fds, process, err);
	close_all((int[]){fds.shm[1], fds.monitor[1]}, 2);
	if (ok)
		process->socket = fds.shm[0];
	else
		close_all((int[]){fds.shm[0], fds.monitor[0], fds.outputs[0], fds.outputs[1]}, 4);
	return ok;
}

int omr_spawn_reap(struct omr_spawned_worker *process, struct omr_exit_info *exit_info)
{
	int status = 0;

	/* A pid cannot be reused until it is reaped, so this kills only the worker's own group. */
	kill(-process->pid, SIGKILL);
	omr_monitor_stop(process->monitor, exit_info);
	waitpid(process->pid, &status, 0);
	process->pid = 0;
	return status;
}
