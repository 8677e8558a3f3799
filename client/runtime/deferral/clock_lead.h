/*
 * The lead: how far the program's wall clocks are ahead of real time, because kernels have been
 * charged to them that the program has not waited for. It outlasts a session, and a fork.
 *
 * The lead may shrink, but no clock ever goes back. All of this is safe in a signal handler.
 */
#ifndef OMR_CLIENT_RUNTIME_DEFERRAL_CLOCK_LEAD_H
#define OMR_CLIENT_RUNTIME_DEFERRAL_CLOCK_LEAD_H

#include <time.h>

#include "core/util/ranges.h"

/* These number the clocks that have no clockid_t. */
enum {
	OMR_CLOCK_OF_WTIME = CLOCK_TAI + 1,
	OMR_CLOCK_OF_TIMES,
	OMR_CLOCK_COUNT
};

/* Lets clocks lead from now on, except for the code in `exempt`. */
void omr_clock_lead_start(struct omr_range exempt);
/* Returns true if clocks may lead for that code, which must not be this library's own. */
bool omr_clock_lead_applies_to(const void *caller);

uint64_t omr_clock_lead(void);
/* Sets the lead, or the least that keeps the clocks running on from their last reading. */
void omr_clock_lead_set(uint64_t nanoseconds);
/* Returns what a wall clock shows, given its real nanoseconds. */
uint64_t omr_clock_lead_add(int clock, uint64_t real);

#endif
