/* Reads the monotonic clock and converts times. Times and durations are in nanoseconds. */
#ifndef OMR_CORE_UTIL_CLOCK_H
#define OMR_CORE_UTIL_CLOCK_H

#include <stdint.h>
#include <time.h>

#define OMR_MICROSECOND UINT64_C(1000)
#define OMR_MILLISECOND UINT64_C(1000000)
#define OMR_SECOND UINT64_C(1000000000)

static inline uint64_t omr_nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * OMR_SECOND + (uint64_t)time.tv_nsec;
}

static inline struct timespec omr_timespec(uint64_t nanoseconds)
{
	return (struct timespec){(time_t)(nanoseconds / OMR_SECOND),
				 (long)(nanoseconds % OMR_SECOND)};
}

static inline uint64_t omr_now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return omr_nanoseconds(time);
}

#endif
