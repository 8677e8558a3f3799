/* Starts omp-remote-worker and its monitor. The worker inherits only the descriptors it needs. */
#ifndef OMR_SERVER_SUPERVISOR_SPAWN_H
#define OMR_SERVER_SUPERVISOR_SPAWN_H

#include "server/supervisor/monitor.h"

struct omr_spawn_params {
	const char *mode, *backend;
	uint32_t number;
	int memory, peer_copy_fd; /* the shm and the peer copy memory, or -1 */
	const struct omr_policy *policy;
	const char *key, *cache_dir; /* as in struct omr_worker_params; NULL for a probe */
	const char *device_id;	     /* or NULL */
	/* These are as in struct omr_monitor_params. */
	bool logs_sandbox;
	struct omr_kernel_timer timer;
};

struct omr_spawned_worker {
	pid_t pid; /* also the worker's process group */
	int socket;
	struct omr_monitor *monitor;
};

bool omr_spawn_worker(const struct omr_spawn_params *spawn, struct omr_spawned_worker *process,
		      struct omr_error *err);
/* Reaps an exited worker and kills its process group. */
void omr_spawn_reap(struct omr_spawned_worker *process, struct omr_exit_info *exit_info);

#endif
