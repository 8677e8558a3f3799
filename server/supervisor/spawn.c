#include "server/supervisor/spawn.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/argv.h"
#include "core/os/file.h"
#include "core/os/subprocess.h"
#include "server/common/worker_startup.h"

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

static bool send_config(const struct omr_spawn_params *spawn, int socket)
{
	const struct omr_worker_params *serving = spawn->serving;
	struct omr_worker_config config = {.policy = *spawn->policy};

	if (serving)
		snprintf(config.device_id, sizeof(config.device_id), "%s", serving->device->id);
	/* The block store ignores "backends": it loads only directories named after a key. */
	if (serving && serving->cache_dir &&
	    !omr_path_format(&config.archive, NULL, "%s/backends/%s/%s/snapshot",
			     serving->cache_dir, spawn->backend, serving->key))
		config.archive.text[0] = '\0';
	return send(socket, &config, sizeof(config), MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

static pid_t start(const struct omr_spawn_params *spawn, const struct worker_fds *fds,
		   struct omr_error *err)
{
	struct omr_text number = omr_text_format("%u", spawn->number);
	const char *valgrind = spawn->serving ? spawn->policy->valgrind : "";
	omr_argv command = {0};
	struct omr_path path;
	pid_t pid = -1;
	struct omr_subprocess worker = {
		.path = *valgrind ? NULL : path.text,
		.descriptors = {OMR_DEV_NULL, fds->outputs[0],
				fds->outputs[1], [OMR_SHM_SOCKET] = fds->shm[1],
				[OMR_SHM_MEMORY] = spawn->serving ? spawn->memory : OMR_INHERIT,
				[OMR_PEER_COPY_FD] =
					spawn->serving ? spawn->serving->peer_copy_fd : OMR_INHERIT,
				[OMR_MONITOR_SOCKET] = fds->monitor[1]},
		.descriptor_count = OMR_MONITOR_SOCKET + 1,
	};

	if (omr_path_beside_executable("../" OMR_PRIVATE_DIR "/omp-remote-worker", &path, err) &&
	    omr_argv_split(&command, valgrind, err) &&
	    omr_argv_add(&command, err, *valgrind ? path.text : "omp-remote-worker",
			 spawn->serving ? "serve" : "probe", spawn->backend, number.text)) {
		worker.argv = (const char *const *)command.at;
		pid = omr_subprocess_start(&worker, err);
	}
	omr_argv_free(&command);
	return pid;
}

static bool start_monitored(const struct omr_spawn_params *spawn, const struct worker_fds *fds,
			    struct omr_spawned_worker *process, struct omr_error *err)
{
	struct omr_monitor_params params = {
		.pid = start(spawn, fds, err),
		.logs_sandbox = spawn->logs_sandbox,
		.limits = spawn->policy->limits,
		.timeout = spawn->timeout,
		.socket = fds->monitor[0],
		.outputs = {fds->outputs[0], fds->outputs[1]},
	};

	if (params.pid < 0) {
		omr_error_prepend(err, "the server cannot start a worker: ");
		return false;
	}
	snprintf(params.backend, sizeof(params.backend), "%s", spawn->backend);
	if (!omr_monitor_start(&params, &process->monitor, err)) {
		kill(params.pid, SIGKILL);
		waitpid(params.pid, NULL, 0);
		return false;
	}
	process->pid = params.pid;
	process->socket = fds->shm[0];
	return true;
}

bool omr_spawn_worker(const struct omr_spawn_params *spawn, struct omr_spawned_worker *process,
		      struct omr_error *err)
{
	struct worker_fds fds = {{-1, -1}, {-1, -1}, {-1, -1}};
	bool ok = make_fds(&fds) && send_config(spawn, fds.monitor[0])
			  ? start_monitored(spawn, &fds, process, err)
			  : omr_fail_errno(err, "the server cannot start a worker");

	omr_close_all((int[]){fds.shm[1], fds.monitor[1]}, 2);
	if (!ok)
		omr_close_all((int[]){fds.shm[0], fds.monitor[0], fds.outputs[0], fds.outputs[1]},
			      4);
	return ok;
}

void omr_spawn_reap(struct omr_spawned_worker *process, struct omr_exit_info *exit_info)
{
	/* A pid cannot be reused until it is reaped, so this kills only the worker's own group. */
	kill(-process->pid, SIGKILL);
	omr_monitor_stop(process->monitor, exit_info);
	waitpid(process->pid, NULL, 0);
	process->pid = 0;
}
