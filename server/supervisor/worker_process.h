/* The broker's hold on one worker: its process, its pipe and the lane that they serve. */
#ifndef OMR_SERVER_SUPERVISOR_WORKER_PROCESS_H
#define OMR_SERVER_SUPERVISOR_WORKER_PROCESS_H

#include "core/net/stream.h"
#include "server/common/policy.h"
#include "server/supervisor/busy_timer.h"
#include "server/supervisor/spawn.h"

/* Times a worker's kernels, by looking at its stopwatch now and then. */
struct omr_kernel_timer {
	uint64_t limit;			/* or 0 */
	uint64_t looked_at, lap, taken; /* `taken`: how far its output had been read */
	uint64_t elapsed;		/* in that lap */
};

struct omr_outpost {
	LIST_ENTRY(omr_outpost) link;
	uint64_t number;
	struct omr_session *session; /* NULL once that has ended */
	struct omr_process process;  /* the pid is 0 once it has been reaped */
	struct omr_pipe pipe;
	struct omr_lane lane;
	int inboxes; /* the session's, which closes it */
	uint32_t channel;
	bool listening;		/* to the pipe's socket: not once the worker has closed it */
	uint64_t kill_at;	/* or 0 */
	uint64_t awaited_since; /* when another worker first waited for its GPU, or 0 */
	struct omr_kernel_timer timer;
	struct omr_busy_timer busy_timer;
	char epitaph[2048]; /* why the worker has gone */
};

/* What a worker is started for. Its pointers outlast the session. */
struct omr_commission {
	const Omr__Device *device;
	uint32_t channel;
	struct omr_peer *peer;
	const struct omr_policy *policy;
	int inboxes;	   /* the session's: see server/common/peer_copy_shm.h */
	const char *key;   /* the client's, as text */
	const char *store; /* a folder for what outlives a run, or NULL if nothing may */
};

bool omr_outpost_start(const struct omr_commission *commission, struct omr_outpost **out,
		       struct omr_error *err);

/* Asks the worker to tidy up and exit, and sets the time when it will be killed instead. */
void omr_outpost_dismiss(struct omr_outpost *outpost);
/* Kills the worker if its time is up, or else lowers `*timeout` to when it may be. */
void omr_outpost_keep_time(struct omr_outpost *outpost, uint64_t now, uint64_t *timeout);
/* The worker has exited but is not yet reaped. Reaps it, and tells the client how it ended. */
void omr_outpost_bury(struct omr_outpost *outpost);
void omr_outpost_free(struct omr_outpost *outpost);

#endif
