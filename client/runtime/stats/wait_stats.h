/*
 * Keeping count of the program's waits: for LIBOMPTARGET_REMOTE_LOG, for the reporter,
 * and for the hint at the end of a slow run. All of it is safe in a signal handler.
 */
#ifndef OMR_CLIENT_RUNTIME_STATS_WAIT_STATS_H
#define OMR_CLIENT_RUNTIME_STATS_WAIT_STATS_H

#include <stdatomic.h>
#include <stdint.h>

#include "client/common/wait_reason.h"

struct omr_client_session;

struct omr_wait_stats {
	_Atomic uint64_t timer; /* which runs while any thread waits */
	/* The waits, split into what kernels took and what a remedy could save. */
	_Atomic uint64_t in_kernels, lost[OMR_REASON_COUNT];
};

/* Around each wait. */
uint64_t omr_wait_begin(struct omr_client_session *session);
void omr_wait_end(struct omr_client_session *session, uint64_t began, enum omr_wait_reason reason,
		  const char *location);

/* For how long at least one thread has waited. */
uint64_t omr_wait_stats_total(const struct omr_client_session *session);
/* Prints one line if waits, less the kernels in them, took over half of a long run. */
void omr_wait_stats_print_hint(const struct omr_client_session *session);

/* When this process was started, or forked from one that had a session. */
uint64_t omr_wait_stats_run_start(void);
void omr_wait_stats_restart_run(void);

#endif
