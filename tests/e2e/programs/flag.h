// Flags that the program, its kernels and the test can all see: files in the user's ~/flags.
// They prove order and overlap without a stopwatch, because a wrong wait becomes a deadlock.
#ifndef FLAG_H
#define FLAG_H

#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct flag {
	char path[256];
};

static inline struct flag flag_named(const char *name)
{
	struct flag flag;

	snprintf(flag.path, sizeof(flag.path), "%s/flags/%s", getenv("HOME"), name);
	return flag;
}

#pragma omp begin declare target
static inline void flag_raise(const struct flag *flag)
{
	close(openat(AT_FDCWD, flag->path, O_WRONLY | O_CREAT, 0600));
}

static inline int flag_is_up(const struct flag *flag)
{
	return access(flag->path, F_OK) == 0;
}

// Gives up only after any test would have, so that a kernel cannot outlast a failed test for long.
static inline void flag_await(const struct flag *flag)
{
	for (int milliseconds = 0; !flag_is_up(flag); milliseconds++) {
		if (milliseconds == 120000)
			__builtin_trap();
		usleep(1000);
	}
}

// Long enough that a program which fails to wait for the kernel gets well ahead of it.
static inline void dawdle(void)
{
	usleep(100000);
}
#pragma omp end declare target

#endif
