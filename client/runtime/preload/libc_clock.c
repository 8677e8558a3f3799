/* Interposes on the C library's clocks, to wait first for the work that is assumed finished. */
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

#include "client/runtime/preload/interpose.h"
#include "client/runtime/session/sync.h"

#define CLOCK(...) OMR_WRAP(omr_sync_for_clock(__builtin_return_address(0)), __VA_ARGS__)

CLOCK(int, gettimeofday, (struct timeval * result, void *zone), result, zone)
CLOCK(int, timespec_get, (struct timespec * result, int base), result, base)
CLOCK(time_t, time, (time_t *result), result)
CLOCK(clock_t, clock, (void), )
CLOCK(clock_t, times, (struct tms * result), result)
CLOCK(int, getrusage, (__rusage_who_t who, struct rusage *result), who, result)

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

OMR_EXPORT int clock_gettime(clockid_t id, struct timespec *result)
{
	omr_sync_for_clock(__builtin_return_address(0));
	return next_clock_gettime(id, result);
}

/* Reimplements ftime(), since the C library's is deprecated and naming it causes a warning. */
OMR_EXPORT int ftime(struct timeb *result)
{
	struct timespec now;

	omr_sync_for_clock(__builtin_return_address(0));
	next_clock_gettime(CLOCK_REALTIME, &now);
	*result = (struct timeb){.time = now.tv_sec,
				 .millitm =
					 (unsigned short)((uint64_t)now.tv_nsec / OMR_MILLISECOND)};
	return 0;
}
