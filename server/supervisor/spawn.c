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
	HANDED = OMR_MONITOR_SOCKET + 1
};

/* The descriptors that are made for one worker. Of each pair, the second is the worker's. */
struct kit {
	int shm[2], warden[2], outputs[2];
};

static bool make_output_file(int *fd)
{
	*fd = memfd_create("omp-remote-output", MFD_CLOEXEC);
	/* Appending lets the worker empty the file under its kernels' feet. */
	return *fd >= 0 && fcntl(*fd, F_SETFL, O_APPEND) == 0;
}

static bool make_kit(struct kit *kit)
{
	return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, kit->shm) == 0 &&
	       socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, kit->warden) == 0 &&
	       make_output_file(&kit->outputs[0]) && make_output_file(&kit->outputs[1]);
}

static void close_all(const int *descriptors, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (descriptors[i] >= 0)
			close(descriptors[i]);
}

static bool send_orders(const struct omr_spawn_params *spawn, int socket)
{
	struct omr_worker_config orders = {.policy = *spawn->policy};
	struct omr_error too_long;

	if (spawn->device_id)
		snprintf(orders.device_id, sizeof(orders.device_id), "%s", spawn->device_id);
	/* The block cache takes only folders that are named for a key as its own. */
	if (spawn->store &&
	    !omr_path_format(&orders.archive, &too_long, "%s/backends/%s/%s/snapshot", spawn->store,
			     spawn->backend, spawn->key))
		orders.archive.text[0] = '\0';
	return send(socket, &orders, sizeof(orders), MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

/* `handed[n]` becomes descriptor n, by way of a copy that no earlier one can land on. */
static int hand_over(posix_spawn_file_actions_t *actions, const int handed[HANDED],
		     int copies[HANDED])
{
	int status = posix_spawn_file_actions_addopen(actions, 0, "/dev/null", O_RDONLY, 0);

	for (int fd = 0; fd < HANDED; fd++) {
		copies[fd] = -1;
		if (status || handed[fd] < 0)
			continue;
		copies[fd] = fcntl(handed[fd], F_DUPFD_CLOEXEC, HANDED);
		status = copies[fd] < 0 ? errno
					: posix_spawn_file_actions_adddup2(actions, copies[fd], fd);
	}
	return status;
}

static bool start(const char *path, const struct omr_spawn_params *spawn, const struct kit *kit,
		  pid_t *pid)
{
	const int handed[HANDED] = {
		[STDIN_FILENO] = -1,
		[STDOUT_FILENO] = kit->outputs[0],
		[STDERR_FILENO] = kit->outputs[1],
		[OMR_SHM_SOCKET] = kit->shm[1],
		[OMR_SHM_MEMORY] = spawn->memory,
		[OMR_PEER_COPY_FD] = spawn->inboxes,
		[OMR_MONITOR_SOCKET] = kit->warden[1],
	};
	char number[16];
	const char *argv[] = {"omp-remote-worker", spawn->mode, spawn->backend, number, NULL};
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;
	int status, copies[HANDED];

	snprintf(number, sizeof(number), "%u", spawn->number);
	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK |
						      POSIX_SPAWN_SETSIGDEF);
	posix_spawn_file_actions_init(&actions);
	status = hand_over(&actions, handed, copies);
	if (status == 0)
		status = posix_spawn(pid, path, &actions, &attributes, (char **)argv, environ);
	close_all(copies, HANDED);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	errno = status;
	return status == 0;
}

static bool appoint_warden(const struct omr_spawn_params *spawn, const struct kit *kit,
			   struct omr_spawned_worker *process, struct omr_error *err)
{
	struct omr_monitor_params ward = {
		.pid = process->pid,
		.announces = spawn->announces,
		.limits = spawn->policy->limits,
		.socket = kit->warden[0],
		.outputs = {kit->outputs[0], kit->outputs[1]},
	};

	snprintf(ward.backend, sizeof(ward.backend), "%s", spawn->backend);
	if (omr_monitor_start(&ward, &process->warden, err))
		return true;
	kill(process->pid, SIGKILL);
	waitpid(process->pid, NULL, 0);
	return false;
}

bool omr_spawn_worker(const struct omr_spawn_params *spawn, struct omr_spawned_worker *process,
		      struct omr_error *err)
{
	struct kit kit = {{-1, -1}, {-1, -1}, {-1, -1}};
	struct omr_path path;
	bool ok;

	if (!omr_path_beside_executable("../" OMR_PRIVATE_DIR "/omp-remote-worker", &path, err))
		return false;
	ok = (make_kit(&kit) && send_orders(spawn, kit.warden[0]) &&
	      start(path.text, spawn, &kit, &process->pid)) ||
	     omr_fail_errno(err, "the server cannot start a worker");
	ok = ok && appoint_warden(spawn, &kit, process, err);
	close_all((int[]){kit.shm[1], kit.warden[1]}, 2);
	if (ok)
		process->socket = kit.shm[0];
	else
		close_all((int[]){kit.shm[0], kit.warden[0], kit.outputs[0], kit.outputs[1]}, 4);
	return ok;
}

int omr_spawn_reap(struct omr_spawned_worker *process, struct omr_exit_info *findings)
{
	int status = 0;

	/* Until it is reaped its number cannot be reused, so this reaches only what it started. */
	kill(-process->pid, SIGKILL);
	omr_monitor_stop(process->warden, findings);
	waitpid(process->pid, &status, 0);
	process->pid = 0;
	return status;
}
