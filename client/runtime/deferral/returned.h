/*
 * Requests that have returned to the program before their device finished them, and which threads
 * may take them to be finished. All of it is safe in a signal handler, unless it says otherwise.
 *
 * A thread that offloads may have heard from any other, so it believes in all that has returned.
 * A thread that does not can learn only through OpenMP's barriers and tasks, or by joining a
 * thread. Otherwise it believes in nothing, so a watchdog's clock never waits for a hung kernel.
 */
#ifndef OMR_CLIENT_RUNTIME_DEFERRAL_RETURNED_H
#define OMR_CLIENT_RUNTIME_DEFERRAL_RETURNED_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct omr_client_device;

/* What the program would lose if a request were never carried out. */
enum omr_request_effect {
	OMR_EFFECT_NONE,    /* it only releases what the end of the session releases too */
	OMR_EFFECT_STATE,   /* it changes the device's data, which only later requests can see */
	OMR_EFFECT_OUTCOME, /* it runs a kernel, or another device depends on it */
};

/* Of one device: the last request of each kind that has returned early, or 0. */
struct omr_returned {
	_Atomic uint64_t any;
	_Atomic uint64_t with_outcome;
	_Atomic uint64_t with_nowait;
	_Atomic uint64_t assumed;	  /* by threads that offload */
	_Atomic uint64_t assumed_by_team; /* by the other threads of OpenMP's teams */
};

/* Notes that this thread offloads, and has it wait for its work when it ends. May allocate. */
void omr_sync_watch_thread(void);
void omr_returned_early(struct omr_client_device *device, uint64_t request,
			enum omr_request_effect effect, bool nowait);
/* Around a barrier, a taskwait or a parallel region. */
void omr_returned_before_join(void);
void omr_returned_after_join(void);

/* The last request that this thread may take to be finished. */
uint64_t omr_returned_assumed(const struct omr_client_device *device);
/* The last request that this thread may have started, or come to depend on. */
uint64_t omr_returned_started(const struct omr_client_device *device);

#endif
