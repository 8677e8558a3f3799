/*
 * Interposes on the C library's waits that end at a given time. The program has that time from a
 * clock which may lead, so without a correction it would sleep longer by the lead.
 */
#include <pthread.h>
#include <semaphore.h>
#include <threads.h>

#include "client/runtime/deferral/clock_lead.h"
#include "client/runtime/preload/interpose.h"
#include "client/runtime/preload/libc_clock.h"
#include "core/util/array.h"
#include "core/util/clock.h"

#define REAL(clock, deadline) \
	real_time(clock, deadline, __builtin_return_address(0), &(struct timespec){0})

/* Returns the deadline in real time, which it may store in `real`. */
static const struct timespec *real_time(clockid_t clock, const struct timespec *deadline,
					const void *caller, struct timespec *real)
{
	uint64_t time;

	if (!omr_libc_clock_leads(clock, caller) || !deadline ||
	    (uint64_t)deadline->tv_sec > INT64_MAX / OMR_SECOND ||
	    (uint64_t)deadline->tv_nsec >= OMR_SECOND)
		return deadline;
	time = omr_nanoseconds(*deadline);
	*real = omr_timespec(time - omr_min(time, omr_clock_lead()));
	return real;
}

OMR_WRAP(, int, clock_nanosleep,
	 (clockid_t clock, int flags, const struct timespec *time, struct timespec *left), clock,
	 flags, flags &TIMER_ABSTIME ? REAL(clock, time) : time, left)

/* Each wraps a wait for one object: until a time of day, or until a time on a given clock. */
#define WRAP_TIMED(name, type)                                                    \
	OMR_WRAP(, int, name, (type object, const struct timespec *time), object, \
		 REAL(CLOCK_REALTIME, time))
#define WRAP_CLOCKED(name, type)                                                                   \
	OMR_WRAP(, int, name, (type object, clockid_t clock, const struct timespec *time), object, \
		 clock, REAL(clock, time))

WRAP_TIMED(sem_timedwait, sem_t *)
WRAP_TIMED(mtx_timedlock, mtx_t *)
WRAP_TIMED(pthread_mutex_timedlock, pthread_mutex_t *)
WRAP_TIMED(pthread_rwlock_timedrdlock, pthread_rwlock_t *)
WRAP_TIMED(pthread_rwlock_timedwrlock, pthread_rwlock_t *)
WRAP_CLOCKED(sem_clockwait, sem_t *)
WRAP_CLOCKED(pthread_mutex_clocklock, pthread_mutex_t *)
WRAP_CLOCKED(pthread_rwlock_clockrdlock, pthread_rwlock_t *)
WRAP_CLOCKED(pthread_rwlock_clockwrlock, pthread_rwlock_t *)
OMR_WRAP(, int, cnd_timedwait, (cnd_t * condition, mtx_t *mutex, const struct timespec *time),
	 condition, mutex, REAL(CLOCK_REALTIME, time))
OMR_WRAP(, int, pthread_cond_clockwait,
	 (pthread_cond_t * condition, pthread_mutex_t *mutex, clockid_t clock,
	  const struct timespec *time),
	 condition, mutex, clock, REAL(clock, time))

/* Before glibc 2.36, dlsym() finds the version for programs that were built before 2.3.2. */
static __typeof__(pthread_cond_timedwait) *find_cond_timedwait(void)
{
	static const char name[] = "pthread_cond_timedwait";
	static void *_Atomic original;
	void *function = original;

	if (!function) {
		function = dlsym(RTLD_NEXT, name);
		if (function == dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5"))
			function = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
		original = function;
	}
	return (__typeof__(pthread_cond_timedwait) *)function;
}

OMR_EXPORT int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
				      const struct timespec *time)
{
	/* A condition's clock is always a wall clock, and they all have the same lead. */
	return find_cond_timedwait()(condition, mutex, REAL(CLOCK_REALTIME, time));
}
