// What the measured programs share. Each takes numbers as arguments, checks its own results with
// assert(), and prints a line `NAME SECONDS` for whatever it times.
#ifndef BENCH_H
#define BENCH_H

#undef NDEBUG
#include <assert.h>
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static inline size_t argument(int argc, char **argv, int index)
{
	assert(index < argc);
	return strtoul(argv[index], NULL, 10);
}

// Waits for the device in every wait mode, and gives the time. The first call also connects.
static inline double start_clock(void)
{
	int answer = 0;

#pragma omp target map(from : answer)
	answer = 1;
	assert(answer);
	return omp_get_wtime();
}

// Reading the clock waits for queued work.
static inline void report(const char *name, double start, size_t repeats)
{
	printf("%s %g\n", name, (omp_get_wtime() - start) / (double)repeats);
}

// Lets the driver look at the processes, until it closes standard input or writes to it.
static inline void stay(void)
{
	puts("done");
	fflush(stdout);
	getchar();
}

#endif
