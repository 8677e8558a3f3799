// Runs whose reports, traces, hints and progress lines are known beforehand.
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/e2e/programs/scenario.h"

#define MIB (1L << 20)

#ifdef OWN_CLOCK
int clock_gettime(clockid_t id, struct timespec *time)
{
	return (int)syscall(SYS_clock_gettime, id, time);
}
#endif

#pragma omp begin declare target
static double seconds(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void sleep_for(double length)
{
	long total = (long)(length * 1e9);

	nanosleep(&(struct timespec){total / 1000000000, total % 1000000000}, NULL);
}

// It neither compresses nor repeats.
static void fill_with_noise(char *bytes, long size, uint64_t state)
{
	for (long i = 0; i < size; i++) {
		state = state * 6364136223846793005 + 1442695040888963407;
		bytes[i] = (char)(state >> 56);
	}
}
#pragma omp end declare target

static void move_noise(long up, long down)
{
	char *in = malloc(up), *out = calloc(down, 1);

	fill_with_noise(in, up, 1);
#pragma omp target map(to : in[0 : up]) map(from : out[0 : down])
	fill_with_noise(out, down, 2);
	free(in);
	free(out);
}

void fetches_results(void)
{
	int count = 0;

	for (double end = seconds() + strtod(argument, NULL); seconds() < end;) {
#pragma omp target map(tofrom : count)
		count++;
	}
}

void both_ways(void)
{
	move_noise(6 * MIB, 2 * MIB);
}

void upload(void)
{
	fputs("begun: ", stderr);
	move_noise(atol(argument) * MIB, 1);
	fputs("done\n", stderr);
}

void download(void)
{
	fputs("begun: ", stderr);
	move_noise(1, atol(argument) * MIB);
	fputs("done\n", stderr);
}

void small_transfers_around_a_long_kernel(void)
{
	static char data[MIB / 2];

	fill_with_noise(data, sizeof(data), 1);
#pragma omp target map(tofrom : data)
	sleep_for(3), fill_with_noise(data, sizeof(data), 2);
}

void zeros(void)
{
	char *data = calloc(64, MIB);

#pragma omp target enter data map(to : data[0 : 64 * MIB])
	free(data);
}

// Prints how long the kernels that fetch took by their own clock.
void steps(void)
{
	double took, total = 0;

	for (int i = 0; i < 5; i++) {
#pragma omp target map(from : took) // line: fetches
		{
			double start = seconds();

			sleep_for(0.04);
			took = seconds() - start;
		}
		total += took;
	}
	for (int i = 0; i < 3; i++) {
#pragma omp target // line: timed
		sleep_for(0.01);
		omp_get_wtime();
	}
	printf("%f\n", total);
}

static void fetch_from(int device)
{
	int value = 0;

#pragma omp target map(tofrom : value) device(device)
	sleep_for(0.02), value++;
	assert(value == 1);
}

static void *fetch_four_times(void *device)
{
	for (int i = 0; i < 4; i++)
		fetch_from((int)(intptr_t)device);
	return NULL;
}

void two_threads(void)
{
	pthread_t other;

	pthread_create(&other, NULL, fetch_four_times, (void *)1);
	fetch_four_times(0);
	pthread_join(other, NULL);
}

void copy_between_devices(void)
{
	assert(omp_target_memcpy(omp_target_alloc(MIB, 1), omp_target_alloc(MIB, 0), MIB, 0, 0, 1,
				 0) == 0);
}

static void launch_empty_kernels(int count)
{
	for (int i = 0; i < count; i++) {
#pragma omp target
		{
		}
	}
}

// The first kernel holds up the rest, so all their timings come during the one clock read.
void flood(void)
{
	double finished, read;

#pragma omp target data map(from : finished)
	{
#pragma omp target
		sleep_for(3);
		launch_empty_kernels(250000);
#pragma omp target map(alloc : finished)
		sleep_for(0.3), finished = seconds();
		read = seconds();
	}
	assert(read >= finished);
}

void end_by__exit(void)
{
	fetch_from(0);
	_exit(0);
}

void end_by_exec(void)
{
	fetch_from(0);
	execl("/bin/true", "true", NULL);
	abort();
}

void end_after_failed_exec(void)
{
	omp_get_num_devices();
	execl("/", "nothing", NULL);
	fetch_from(0);
}

void end_by_kill(void)
{
	fetch_from(0);
	raise(SIGKILL);
}

void end_by_error(void)
{
	static int all[30];
	int *first = all, *second = all + 10, *third = all + 20;

	fetch_from(0);
#pragma omp target enter data map(to : first[0 : 4])  // line: first
#pragma omp target enter data map(to : third[0 : 10]) // line: third
#pragma omp target update to(present : second[0 : 10])
}

void forks(void)
{
	fetch_from(0);
	if (fork() == 0)
		exit(0);
	if (fork() == 0) {
		fetch_from(0);
		fetch_from(0);
		printf("%d\n", getpid());
		exit(0);
	}
	for (int i = 0, status; i < 2; i++)
		assert(wait(&status) > 0 && status == 0);
	assert(wait(NULL) < 0);
}

void pauses(void)
{
	fetch_from(0);
	pause_for_test();
	launch_empty_kernels(20000);
}

void waits_at_a_clock(void)
{
	double length = atof(argument);

#pragma omp target
	sleep_for(length);
	seconds();
}

// Short kernels for `argument` seconds, so that nearly all of each wait is the network's.
void reads_clocks(void)
{
	for (double end = seconds() + atof(argument); seconds() < end;)
		launch_empty_kernels(1);
}

void prints(void)
{
	for (double end = seconds() + atof(argument); seconds() < end;) {
#pragma omp target
		puts("step");
	}
}

// However long the waits took, the sleep is longer.
void waits_less_than_half(void)
{
	double start = seconds(), waited;

	reads_clocks();
	waited = seconds() - start;
	sleep_for(waited > 6 ? waited + 1 : 7);
}

void fetches_from_a_long_kernel(void)
{
	double length = atof(argument);

#pragma omp target map(tofrom : length)
	sleep_for(length);
}

#if __clang_major__ < 23 // which refuses such names
void oddly_named(void)
{
	int value = 0;

#line 7 "a \"b\"\\\n\033[31m\t\303\251.c"
#pragma omp target map(tofrom : value)
	value++;
#line 9 "latin\351.c"
#pragma omp target map(tofrom : value)
	value++;
}
#endif
