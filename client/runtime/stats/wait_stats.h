/* Adds up the program's waits, for the report and the slow-run hint. Safe in a signal handler. */
#ifndef OMR_CLIENT_RUNTIME_STATS_WAIT_STATS_H
#define OMR_CLIENT_RUNTIME_STATS_WAIT_STATS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "client/common/wait_reason.h"

struct omr_wait_stats {
	_Atomic uint64_t timer; /* runs while any thread waits */
	/* The time waited, split into what kernels took and what a remedy could save. */
	_Atomic uint64_t in_kernels, lost[OMR_REASON_COUNT];
};

/* Counts one more wait in progress, and returns the time. */
uint64_t omr_wait_stats_begin(struct omr_wait_stats *stats);
/* Counts one less wait in progress, and returns the time. */
uint64_t omr_wait_stats_end(struct omr_wait_stats *stats);
bool omr_wait_stats_is_waiting(const struct omr_wait_stats *stats);
/* Returns the nanoseconds during which at least one thread has waited. */
uint64_t omr_wait_stats_total(const struct omr_wait_stats *stats);
/* Prints one line if waits, less the kernels in them, took over half of a long run. */
void omr_wait_stats_print_hint(const struct omr_wait_stats *stats);

/* Returns when this process was started, or forked from one that had a session. */
uint64_t omr_wait_stats_run_start(void);
/* Makes the present the start of the run, as for a forked child. */
void omr_wait_stats_restart_run(void);

#endif
