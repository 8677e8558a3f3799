/*
 * Interposes on the C library's clocks. Each first waits for the work that is assumed finished. A
 * wall clock then adds the lead of the mode `estimate`.
 */
#include "client/runtime/preload/libc_clock.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/times.h>
#include <unistd.h>

#include "client/runtime/abi/dynamic_loader.h"
#include "client/runtime/deferral/clock_lead.h"
#include "client/runtime/preload/interpose.h"
#include "client/runtime/session/sync.h"

#define CALLER __builtin_return_address(0)
#define TICK (10 * OMR_MILLISECOND) /* of times(), on x86_64 */

OMR_WRAP(omr_sync_for_clock(CALLER), clock_t, clock, (void), )
OMR_WRAP(omr_sync_for_clock(CALLER), int, getrusage, (__rusage_who_t who, struct rusage *result),
	 who, result)

OMR_INTERPOSE(gettimeofday)
OMR_INTERPOSE(timespec_get)
OMR_INTERPOSE(time)
OMR_INTERPOSE(times)

/*
 * Stands in for clock_gettime() until our constructor has looked it up. The first caller cannot
 * look it up, since allocators read this clock, also from inside dlsym().
 */
static int clock_gettime_syscall(clockid_t id, struct timespec *result)
{
	return (int)syscall(SYS_clock_gettime, id, result);
}

static __typeof__(clock_gettime) *_Atomic next_clock_gettime = clock_gettime_syscall;

__attribute__((constructor)) static void find_clock_gettime(void)
{
	next_clock_gettime = (__typeof__(clock_gettime) *)dlsym(RTLD_NEXT, "clock_gettime");
}

bool omr_libc_clock_leads(clockid_t id, const void *caller)
{
	return omr_clock_lead_applies_to(caller) && !omr_loader_is_own_address(caller) && id >= 0 &&
	       id <= CLOCK_TAI && id != CLOCK_PROCESS_CPUTIME_ID && id != CLOCK_THREAD_CPUTIME_ID;
}

OMR_EXPORT int clock_gettime(clockid_t id, struct timespec *result)
{
	int status;

	omr_sync_for_clock(CALLER);
	status = next_clock_gettime(id, result);
	if (status == 0 && omr_libc_clock_leads(id, CALLER))
		*result = omr_timespec(omr_clock_lead_add(id, omr_nanoseconds(*result)));
	return status;
}

/* Waits as a clock must. Returns true if the time of day then leads. */
static bool sync_time_of_day(const void *caller)
{
	omr_sync_for_clock(caller);
	return omr_libc_clock_leads(CLOCK_REALTIME, caller);
}

static struct timespec time_of_day(bool leads)
{
	struct timespec now;

	next_clock_gettime(CLOCK_REALTIME, &now);
	return leads ? omr_timespec(omr_clock_lead_add(CLOCK_REALTIME, omr_nanoseconds(now))) : now;
}

OMR_EXPORT int gettimeofday(struct timeval *result, void *zone)
{
	struct timeval *volatile given = result; /* the header says that it is never NULL */
	bool leads = sync_time_of_day(CALLER);
	int status = next_gettimeofday()(result, zone);

	if (status == 0 && leads && given) {
		struct timespec now = time_of_day(true);

		TIMESPEC_TO_TIMEVAL(result, &now);
	}
	return status;
}

OMR_EXPORT int timespec_get(struct timespec *result, int base)
{
	if (!sync_time_of_day(CALLER) || base != TIME_UTC)
		return next_timespec_get()(result, base);
	*result = time_of_day(true);
	return base;
}

OMR_EXPORT time_t time(time_t *result)
{
	time_t now = sync_time_of_day(CALLER) ? time_of_day(true).tv_sec : next_time()(NULL);

	if (result)
		*result = now;
	return now;
}

OMR_EXPORT clock_t times(struct tms *result)
{
	bool leads = sync_time_of_day(CALLER);
	clock_t ticks = next_times()(result);

	return leads && ticks >= 0
		       ? (clock_t)(omr_clock_lead_add(OMR_CLOCK_OF_TIMES, (uint64_t)ticks * TICK) /
				   TICK)
		       : ticks;
}

/* Reimplements ftime(), since the C library's is deprecated and naming it causes a warning. */
OMR_EXPORT int ftime(struct timeb *result)
{
	struct timespec now = time_of_day(sync_time_of_day(CALLER));

	*result = (struct timeb){.time = now.tv_sec,
				 .millitm =
					 (unsigned short)((uint64_t)now.tv_nsec / OMR_MILLISECOND)};
	return 0;
}
