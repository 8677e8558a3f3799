/* Owns the broker's record of one worker: its process, its shm and the stream that they serve. */
#ifndef OMR_SERVER_SUPERVISOR_WORKER_PROCESS_H
#define OMR_SERVER_SUPERVISOR_WORKER_PROCESS_H

#include "core/net/stream.h"
#include "server/common/policy.h"
#include "server/supervisor/spawn.h"

struct omr_worker_process {
	LIST_ENTRY(omr_worker_process) link;
	uint64_t number;
	struct omr_broker_session *session; /* NULL once the session has ended */
	struct omr_spawned_worker process;  /* the pid is 0 once the worker is reaped */
	struct omr_shm shm;
	struct omr_stream stream;
	int peer_copy_fd; /* owned by the session */
	uint32_t channel;
	bool listening;	       /* false once the worker has closed the shm's socket */
	uint64_t kill_at;      /* or 0 */
	uint64_t waited_since; /* when another worker first waited for this one's GPU, or 0 */
	struct omr_text exit_report;
};

bool omr_worker_process_start(const struct omr_worker_params *params,
			      struct omr_worker_process **out, struct omr_error *err);

/* Detaches the worker from its session and asks it to exit. It is killed if it is too slow. */
void omr_worker_process_stop(struct omr_worker_process *worker);
/* Kills the worker if `kill_at` has passed, or else lowers `*timeout` to the time that is left. */
void omr_worker_process_check_deadlines(struct omr_worker_process *worker, uint64_t now,
					uint64_t *timeout);
/* Reaps a worker that has exited, and tells the client how it ended. */
void omr_worker_process_reap(struct omr_worker_process *worker);
void omr_worker_process_free(struct omr_worker_process *worker);

#endif
