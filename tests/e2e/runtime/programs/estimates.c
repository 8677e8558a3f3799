// Timed kernels that sleep, so that their lengths are known and they need no core.
#define _GNU_SOURCE
#include "tests/e2e/programs/scenario.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#pragma omp begin declare target
double slept; // by the kernels, as they measure it

static double seconds(clockid_t id)
{
	struct timespec time;

	clock_gettime(id, &time);
	return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}
#pragma omp end declare target

static double real_seconds(void)
{
	struct timespec time;

	syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void sleep_for(int milliseconds)
{
	double start = seconds(CLOCK_MONOTONIC);

	usleep(1000 * milliseconds);
	slept += seconds(CLOCK_MONOTONIC) - start;
}

// Its length is in mapped data, where the library does not look.
static void kernel(int milliseconds)
{
#pragma omp target map(to : milliseconds)
	sleep_for(milliseconds);
}

static double timed_kernel(int milliseconds)
{
	double start = omp_get_wtime();

	kernel(milliseconds);
	return omp_get_wtime() - start;
}

// Prints the sum of the kernels' timers, their true sum, the shortest, and the same for host work.
void steady(void)
{
	double kernels = 0, shortest = 1, host = 0, real_host = 0;

	for (int step = 0; step < 60; step++) {
		double each = timed_kernel(20), start = omp_get_wtime(), real = real_seconds();

		usleep(5000);
		real_host += real_seconds() - real;
		host += omp_get_wtime() - start;
		kernels += step ? each : 0.02;
		shortest = each < shortest ? each : shortest;
	}
#pragma omp target update from(slept)
	printf("%f %f %f %f %f\n", kernels, slept, shortest, host, real_host);
}

void erratic(void)
{
	for (int step = 0; step < 20; step++)
		assert(timed_kernel(step % 2 * 40) >= step % 2 * 0.04);
}

// The kernel's time halves unannounced. Prints the whole by the clock, and by the kernels.
void speeds_up(void)
{
	double start;

	kernel(0);
	start = omp_get_wtime();
	for (int step = 0; step < 130; step++)
		timed_kernel(step < 30 ? 40 : 20);
#pragma omp target update from(slept)
	printf("%f %f\n", omp_get_wtime() - start, slept);
}

// A scalar argument sets the length, and another only counts the steps.
void follows_arguments(void)
{
	for (int step = 0; step < 60; step++) {
		int milliseconds = step < 30 ? 10 : 40;
		double start = omp_get_wtime();

#pragma omp target
		sleep_for(step < 0 ? 0 : milliseconds);
		assert(omp_get_wtime() - start >= milliseconds * 0.45e-3);
	}
}

// A long kernel and a brief one first run untimed. Prints the sum of each one's timers.
void after_warm_up(void)
{
	double slow = 0, brief = 0;

	for (int step = -4; step < 20; step++) {
		double start = step < 0 ? 0 : omp_get_wtime(), middle;

		kernel(40);
		middle = step < 0 ? 0 : omp_get_wtime();
#pragma omp target
		sleep_for(0);
		slow += middle - start;
		brief += step < 0 ? 0 : omp_get_wtime() - middle;
#pragma omp target update from(slept) if (step < 0)
	}
	printf("%f %f\n", slow, brief);
}

void new_shapes(void)
{
	for (int trips = 1; trips <= 10; trips++) {
		double start = omp_get_wtime();

#pragma omp target teams distribute num_teams(1)
		for (int i = 0; i < trips; i++)
			usleep(5000);
		assert(omp_get_wtime() - start >= trips * 0.005);
	}
}

static atomic_bool finished;

static void *watch_clocks(void *unused)
{
	double last[4] = {0};

	while (!finished) {
		double real = real_seconds();
		struct timeval day;

		gettimeofday(&day, NULL);
		double now[4] = {seconds(CLOCK_MONOTONIC), seconds(CLOCK_REALTIME_COARSE),
				 omp_get_wtime(), (double)day.tv_sec + (double)day.tv_usec * 1e-6};

		assert(now[0] >= real);
		for (int i = 0; i < 4; i++) {
			assert(now[i] >= last[i]);
			last[i] = now[i];
		}
		usleep(200);
	}
	return unused;
}

void clocks_only_advance(void)
{
	pthread_t watcher;

	pthread_create(&watcher, NULL, watch_clocks, NULL);
	for (int step = 1; step <= 60; step++) {
		timed_kernel(step < 30 ? 20 : 10);
#pragma omp target update from(slept) if (step % 20 == 0)
	}
	finished = 1;
	pthread_join(watcher, NULL);
}

// Gains a lead, and prints how far each deadline was overslept by the clock, in units of the lead.
void deadlines(void)
{
	pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	pthread_cond_t never = PTHREAD_COND_INITIALIZER;
	struct timespec until;
	double lead, before;
	int status;

	while ((lead = seconds(CLOCK_MONOTONIC) - real_seconds()) < 1) {
		timed_kernel(40);
		usleep(30000);
	}
	pthread_mutex_lock(&mutex);
	for (int way = 0; way < 3; way++) {
		before = real_seconds();
		clock_gettime(CLOCK_REALTIME, &until);
		way == 2 ? pthread_mutex_timedlock(&mutex, &until)
		: way	 ? pthread_cond_timedwait(&never, &mutex, &until)
			 : clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &until, NULL);
		printf("%f\n", (real_seconds() - before) / lead);
	}
	before = seconds(CLOCK_MONOTONIC);
	if (fork() == 0)
		_exit(seconds(CLOCK_MONOTONIC) < before);
	assert(wait(&status) > 0 && status == 0);
}

void with_nowait(void)
{
	for (int step = 0; step < 10; step++) {
		double start = omp_get_wtime();

#pragma omp target nowait
		usleep(10000);
#pragma omp taskwait
		assert(omp_get_wtime() - start >= 0.01);
	}
}
