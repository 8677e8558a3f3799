/*
 * Owns the program's session: its link, and for each device the mirror of its table and its queue
 * of requests. The session starts at the first offload call, and a forked child starts its own.
 *
 * A thread takes locks in this order:
 *
 *	lock                  protects                            held while waiting?
 *	the dynamic loader's  (held while a library registers)    yes
 *	start_lock            starting the session                yes, to connect
 *	the session lock      the registry, mirrors and queues    never
 *
 * The session lock is held to plan a construct and queue it, as one step. A device's
 * `reading_events` and stdio's locks are only tried while handling events, never waited for.
 */
#ifndef OMR_CLIENT_RUNTIME_SESSION_SESSION_H
#define OMR_CLIENT_RUNTIME_SESSION_SESSION_H

#include <sys/queue.h>
#include <sys/types.h>

#include "client/common/link_client.h"
#include "client/runtime/deferral/backlog.h"
#include "client/runtime/deferral/kernel_times.h"
#include "client/runtime/deferral/returned.h"
#include "client/runtime/deferral/spares.h"
#include "client/runtime/session/labels.h"
#include "client/runtime/settings/device_variables.h"
#include "client/runtime/settings/settings.h"
#include "client/runtime/stats/stats.h"
#include "core/ipc/framer.h"
#include "core/mapping/table.h"
#include "core/util/text.h"

struct omr_client_device {
	struct omr_client_session *session;
	uint32_t number;
	const Omr__Device *description;
	const char *server;
	uint64_t max_request_size;
	char uid[400];
	struct omr_framer framer;
	struct omr_range addresses; /* the range that its allocations come from */
	struct omr_device_variables variables;

	/* The session lock protects these fields. */
	struct omr_table mirror;
	struct omr_labels labels;
	struct omr_backlog backlog;
	struct omr_spares spares;
	bool written;		  /* the device has been sent data or a kernel */
	struct omr_ranges images; /* the loaded images, by binary id */
	uint32_t last_binary_id;
	uint64_t requests;
	_Atomic uint64_t replies_owed;

	/* These serve estimate.c. The session lock protects `times`. */
	struct {
		struct omr_kernel_times times;
		_Atomic uint64_t
			total; /* the kernel time that the device will have used when idle */
		_Atomic uint64_t last_launch, last_unpredicted; /* requests, or 0 */
	} estimate;

	/* Threads send requests, and read replies, in the order in which they queued them. */
	_Atomic uint64_t sent, replies_read;
	_Atomic uint64_t answered; /* the last request whose reply has been read */
	struct omr_returned returned;

	/* Written by the thread whose turn it is to send. */
	uint64_t stalled_at; /* when that thread found the shm full, or 0 */

	atomic_bool reading_events;
	/* These belong to the thread that set `reading_events`. */
	struct omr_arena event_arena;
	struct omr_text crash; /* what the worker said of the signal that killed it */
};

enum omr_session_stage {
	OMR_STAGE_RUNNING,
	OMR_STAGE_EXITING, /* exit() has begun; images stay loaded for other threads */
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
	_Atomic uint64_t open_devices; /* a bit for each device that has been sent a request */

	_Atomic enum omr_session_stage stage;

	struct omr_libomp libomp;
	struct omr_stats stats;
	struct {
		const struct omr_thread *thread; /* that launches kernels; needs the session lock */
		atomic_bool is_impossible;
		uint64_t inherited_lead;
	} estimate;

	/* The session lock protects these fields. */
	uint64_t requests;
	LIST_HEAD(, omr_download) downloads; /* those yet to write the program's memory */

	struct omr_client_session *inherited; /* the parent's session, as at the fork */
};

/* Returns the session, or NULL before the first offload call. Safe in a signal handler. */
struct omr_client_session *omr_session_current(void);
/* Gives the session, after starting it if this is the first offload call. */
bool omr_session_get(const char *location, struct omr_client_session **out, struct omr_error *err);

/* Returns true if the address is in the device memory of a process that forked this one. */
bool omr_session_is_inherited(const void *address);

/* Moves the session on to a stage after OMR_STAGE_RUNNING. Safe in a signal handler. */
void omr_session_set_stage(struct omr_client_session *session, enum omr_session_stage stage);

void omr_session_lock(void);
void omr_session_unlock(void);

/* Returns the last request that the device is known to have finished. */
static inline uint64_t omr_session_last_finished(const struct omr_client_device *device)
{
	return omr_max(device->framer.channel->state->finished, device->answered);
}

/* Returns the lowest device in the mask `*left` and clears its bit, or returns NULL at the end. */
static inline struct omr_client_device *omr_session_next(struct omr_client_session *session,
							 uint64_t *left)
{
	struct omr_client_device *device = *left ? &session->devices[__builtin_ctzll(*left)] : NULL;

	*left &= *left - 1;
	return device;
}

#endif
