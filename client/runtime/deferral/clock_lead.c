#include "client/runtime/deferral/clock_lead.h"

#include <stdatomic.h>

#include "core/util/array.h"
#include "core/util/clock.h"

static atomic_bool started;
static struct omr_range exempt_code;
static _Atomic uint64_t lead;
static _Atomic uint64_t shown[OMR_CLOCK_COUNT]; /* the latest that each clock has shown */
static _Atomic uint64_t last_read;		/* the same for any clock, as a monotonic time */

void omr_clock_lead_start(struct omr_range exempt)
{
	if (!started)
		exempt_code = exempt;
	started = true;
}

bool omr_clock_lead_applies_to(const void *caller)
{
	return started &&
	       ((uintptr_t)caller < exempt_code.begin || (uintptr_t)caller >= exempt_code.end);
}

uint64_t omr_clock_lead(void)
{
	return lead;
}

void omr_clock_lead_set(uint64_t nanoseconds)
{
	uint64_t read = last_read;

	lead = omr_max(nanoseconds, read - omr_min(read, omr_now()));
}

/* Raises the mark to `value` unless it is higher, and returns the mark. */
static uint64_t raise_mark(_Atomic uint64_t *mark, uint64_t value)
{
	uint64_t old = *mark;

	while (old < value && !atomic_compare_exchange_weak(mark, &old, value))
		continue;
	return omr_max(old, value);
}

uint64_t omr_clock_lead_add(int clock, uint64_t real)
{
	uint64_t ahead = lead;

	raise_mark(&last_read, omr_now() + ahead);
	return raise_mark(&shown[clock], real + ahead);
}
