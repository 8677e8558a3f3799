/* Starts omp-remote-worker and its monitor. The worker inherits only the descriptors it needs. */
#ifndef OMR_SERVER_SUPERVISOR_SPAWN_H
#define OMR_SERVER_SUPERVISOR_SPAWN_H

#include "server/supervisor/monitor.h"

/* Holds the parameters of a session's worker. The pointers stay valid for the whole session. */
struct omr_worker_params {
	const Omr__Device *device;
	uint32_t channel;
	struct omr_transport *transport;
	const struct omr_policy *policy;
	int peer_copy_fd;      /* the session's: see server/common/peer_copy_shm.h */
	const char *key;       /* the client's, as text */
	const char *cache_dir; /* or NULL if nothing may outlive the session */
};

struct omr_spawn_params {
	const char *backend;
	uint32_t number; /* of the device to serve, or how many a probe is asked for */
	const struct omr_policy *policy;
	const struct omr_worker_params *serving; /* NULL for a probe */
	int memory;				 /* the shm, if serving */
	/* These are as in struct omr_monitor_params. */
	bool logs_sandbox;
	struct omr_kernel_timeout timeout;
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
