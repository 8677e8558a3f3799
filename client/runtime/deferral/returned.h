/*
 * Tracks the requests that have returned to the program before their device finished them, and
 * which threads may assume that they have finished. All of it is safe in a signal handler.
 *
 * A thread that offloads may have heard from any other, so it assumes all that has returned. Any
 * other thread can learn of a request only at a join (an OpenMP barrier, a taskwait or the end of
 * a parallel region), in a task, or from pthread_join(). Otherwise it assumes nothing, so a
 * watchdog's clock never waits for a hung kernel.
 */
#ifndef OMR_CLIENT_RUNTIME_DEFERRAL_RETURNED_H
#define OMR_CLIENT_RUNTIME_DEFERRAL_RETURNED_H

#include "client/runtime/deferral/thread.h"

/* What the program would lose if a request were never carried out. */
enum omr_request_effect {
	OMR_EFFECT_NONE,    /* it only takes or releases what the session's end releases */
	OMR_EFFECT_STATE,   /* it changes the device's data, which only later requests can see */
	OMR_EFFECT_OUTCOME, /* it runs a kernel, or another device depends on it */
};

/* One device's early returns. Each counter is the id of the last request of its kind, or 0. */
struct omr_returned {
	struct omr_libomp *libomp;
	uint32_t device;
	_Atomic uint64_t any;
	_Atomic uint64_t with_outcome;
	_Atomic uint64_t with_nowait;
	_Atomic uint64_t assumed;	  /* threads that offload assume it has finished */
	_Atomic uint64_t assumed_by_team; /* OpenMP's other team threads assume it has finished */
};

/* Records that a request of the calling thread returns before the device has finished it. */
void omr_returned_early(struct omr_returned *returned, uint64_t request,
			enum omr_request_effect effect, bool nowait);
/* Lets the OpenMP team assume finished what this thread does. Call it before its first join. */
void omr_returned_before_join(struct omr_returned *returned);
/* Records that the calling thread has passed a join, so nowait work counts as finished. */
void omr_returned_after_join(struct omr_returned *returned);
/* If joins cannot be seen, takes a thread that has used OpenMP to have joined all other work. */
void omr_returned_infer_joins(struct omr_libomp *libomp);

/* Returns the last request that the thread may assume done. `finished` is the last that is done. */
uint64_t omr_returned_assumed(const struct omr_returned *returned, uint64_t finished);
/* Returns the last request that the calling thread may have started, or come to depend on. */
uint64_t omr_returned_started(const struct omr_returned *returned, uint64_t finished);

#endif
