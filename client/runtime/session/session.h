/*
 * The program's session: its link, and for each device the mirror of its table
 * and its place in the queue. It starts at the first offload call, and a forked
 * child starts its own.
 *
 * One lock covers every mirror and the registry. It is held to plan a construct
 * and take its place in the queue, as one step, and never while waiting.
 */
#ifndef OMR_CLIENT_RUNTIME_SESSION_SESSION_H
#define OMR_CLIENT_RUNTIME_SESSION_SESSION_H

#include <sys/queue.h>
#include <sys/types.h>

#include "client/common/link_client.h"
#include "client/runtime/deferral/backlog.h"
#include "client/runtime/deferral/returned.h"
#include "client/runtime/session/labels.h"
#include "client/runtime/session/settings.h"
#include "client/runtime/stats/progress_meter.h"
#include "client/runtime/stats/reporter_client.h"
#include "client/runtime/stats/wait_stats.h"
#include "core/ipc/framer.h"
#include "core/mapping/table.h"

struct omr_client_device {
	struct omr_client_session *session;
	uint32_t number;
	const Omr__Device *description;
	const char *server;
	uint64_t max_request_size; /* or 0 */
	char uid[400];
	struct omr_framer framer;
	struct omr_range addresses; /* that its memory comes from */

	/* Under the lock. */
	struct omr_table mirror;
	struct omr_labels labels;
	struct omr_backlog backlog;
	bool written;		  /* it has been sent data or a kernel */
	struct omr_ranges images; /* of the images that it has, by id */
	uint32_t last_binary_id;
	uint64_t requests;
	_Atomic uint64_t replies_owed;

	/* Threads send, and take replies, in the order of the places that they took. */
	_Atomic uint64_t sent, replies_read;
	_Atomic uint64_t answered; /* the last request whose reply has been taken */
	struct omr_returned returned;

	/* Written by the thread whose turn it is to send. */
	uint64_t stalled_at; /* when it found the pipe full, or 0 */

	_Atomic uint64_t kernel_time_counted; /* of its total, what waits.c has accounted for */

	atomic_bool reading_events;
	struct omr_arena event_arena; /* belongs to whoever set that flag */
};

enum omr_session_stage {
	OMR_STAGE_RUNNING,
	OMR_STAGE_EXITING, /* exit() has begun; images stay loaded, as other threads may need them
			    */
	OMR_STAGE_CLOSING, /* all exit handlers have run; the images are being unloaded */
	OMR_STAGE_ENDED,   /* the link has been told to say goodbye; offloading is an error */
};

struct omr_client_session {
	pid_t process;
	struct omr_client_settings settings;
	struct omr_link link;
	atomic_bool link_is_gone;
	struct omr_client_device devices[OMR_MAX_DEVICES];
	uint32_t device_count;
	_Atomic uint64_t open_devices; /* a bit for each that has been sent a request */

	_Atomic enum omr_session_stage stage;

	struct omr_libomp libomp;
	struct omr_wait_stats waits;
	struct omr_reporter_client reporter;
	struct omr_progress_meter progress;

	/* Under the lock. */
	uint64_t requests;
	LIST_HEAD(, omr_download) downloads; /* that have yet to write the program's memory */

	struct omr_client_session *inherited; /* the parent's, as it was at the fork */
};

/* NULL before the first offload call. Safe in a signal handler. */
struct omr_client_session *omr_session_current(void);
/* Starts it if need be. */
bool omr_session_get(struct omr_client_session **out, struct omr_error *err);

/* Whether the address is of device memory that belonged to a parent process. */
bool omr_session_is_inherited(const void *address);

/* Moves the session on to a stage after OMR_STAGE_RUNNING. Safe in a signal handler. */
void omr_session_set_stage(struct omr_client_session *session, enum omr_session_stage stage);

void omr_session_lock(void);
void omr_session_unlock(void);

static inline uint64_t omr_session_last_finished(const struct omr_client_device *device)
{
	return omr_max(device->framer.channel->state->finished, device->answered);
}

/* for (uint64_t left = session->open_devices; (device = omr_session_next_device(session, &left));)
 */
static inline struct omr_client_device *omr_session_next(struct omr_client_session *session,
							 uint64_t *left)
{
	struct omr_client_device *device = *left ? &session->devices[__builtin_ctzll(*left)] : NULL;

	*left &= *left - 1;
	return device;
}

#endif
