// Preloaded into a server, makes time pass twenty times as fast for its loop.
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time)
{
	int result = (int)syscall(SYS_clock_gettime, clock, time);

	if (result == 0 && clock == CLOCK_MONOTONIC && gettid() == getpid()) {
		time->tv_sec = 20 * time->tv_sec + 20 * time->tv_nsec / 1000000000;
		time->tv_nsec = 20 * time->tv_nsec % 1000000000;
	}
	return result;
}
