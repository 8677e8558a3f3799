/* The broker's hold on one worker: its process, its shm and the lane that they serve. */
#ifndef OMR_SERVER_SUPERVISOR_WORKER_PROCESS_H
#define OMR_SERVER_SUPERVISOR_WORKER_PROCESS_H

#include "core/net/stream.h"
#include "server/common/policy.h"
#include "server/supervisor/busy_timer.h"
#include "server/supervisor/spawn.h"

/* Times a worker's kernels, by looking at its stopwatch now and then. */
struct omr_kernel_timer {
	uint64_t limit; /* or 0 */
	uint64_t sampled_at, kernel_serial,
		output_read; /* `taken`: how far its output had been read */
	uint64_t elapsed;    /* in that kernel_serial */
};

struct omr_worker_process {
	LIST_ENTRY(omr_worker_process) link;
	uint64_t number;
	struct omr_broker_session *session; /* NULL once that has ended */
	struct omr_spawned_worker process;  /* the pid is 0 once it has been reaped */
	struct omr_shm shm;
	struct omr_stream stream;
	int peer_copy_fd; /* the session's, which closes it */
	uint32_t channel;
	bool listening;	       /* to the shm's socket: not once the worker has closed it */
	uint64_t kill_at;      /* or 0 */
	uint64_t waited_since; /* when another worker first waited for its GPU, or 0 */
	struct omr_kernel_timer timer;
	struct omr_busy_timer busy_timer;
	char exit_message[2048]; /* why the worker has gone */
};

/* What a worker is started for. Its pointers outlast the session. */
struct omr_worker_params {
	const Omr__Device *device;
	uint32_t channel;
	struct omr_transport *transport;
	const struct omr_policy *policy;
	int peer_copy_fd;      /* the session's: see server/common/peer_copy_shm.h */
	const char *key;       /* the client's, as text */
	const char *cache_dir; /* a folder for what outlives a run, or NULL if nothing may */
};

bool omr_worker_process_start(const struct omr_worker_params *params,
			      struct omr_worker_process **out, struct omr_error *err);

/* Asks the worker to tidy up and exit, and sets the time when it will be killed instead. */
void omr_worker_process_stop(struct omr_worker_process *worker);
/* Kills the worker if its time is up, or else lowers `*timeout` to when it may be. */
void omr_worker_process_check_deadlines(struct omr_worker_process *worker, uint64_t now,
					uint64_t *timeout);
/* The worker has exited but is not yet reaped. Reaps it, and tells the client how it ended. */
void omr_worker_process_reap(struct omr_worker_process *worker);
void omr_worker_process_free(struct omr_worker_process *worker);

#endif
