/* Starting omp-remote-worker, with nothing of the broker's but what it is handed. */
#ifndef OMR_SERVER_SUPERVISOR_SPAWN_H
#define OMR_SERVER_SUPERVISOR_SPAWN_H

#include <stdint.h>

#include "server/supervisor/monitor.h"

struct omr_spawn_params {
	const char *mode, *backend;
	uint32_t number;
	int memory, peer_copy_fd; /* the pipe's and the session's, or -1 */
	const struct omr_policy *policy;
	const char *key, *cache_dir; /* as in struct omr_worker_params; a probe has neither */
	const char *device_id;	     /* or NULL */
	bool logs_sandbox;	     /* its warden logs what the sandbox lacks */
};

struct omr_spawned_worker {
	pid_t pid; /* also its process group */
	int socket;
	struct omr_monitor *monitor;
};

bool omr_spawn_worker(const struct omr_spawn_params *spawn, struct omr_spawned_worker *process,
		      struct omr_error *err);
/* For one that has ended. Kills what it started, and gives its status as waitpid() does. */
int omr_spawn_reap(struct omr_spawned_worker *process, struct omr_exit_info *exit_info);

#endif
