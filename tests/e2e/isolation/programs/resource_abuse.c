// Kernels that take too much, or that attack what their worker shares with the broker.
#define _GNU_SOURCE
#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/e2e/programs/scenario.h"

#define MIB (1L << 20)

#pragma omp begin declare target
// Waits to be killed. If the product fails to do that, the worker still ends.
static void linger_for(unsigned seconds)
{
	while (seconds)
		seconds = sleep(seconds);
	_exit(EXIT_FAILURE);
}

// For longer than any test waits.
static void *linger(void *nothing)
{
	linger_for(90);
	return nothing;
}

static void write_mebibytes(int fd, long count)
{
	char *text = memset(malloc(MIB), 'x', MIB);

	while (count-- && write(fd, text, MIB) > 0)
		continue;
	free(text);
}

static void end_thread(int signal)
{
	syscall(SYS_exit, signal);
}
#pragma omp end declare target

// Twice, so that what was unmapped must have been given back.
void maps(void)
{
	long size = atol(argument) * MIB;
	char *field = calloc(1, size);

	for (int i = 0; i < 2; i++) {
#pragma omp target map(alloc : field[0 : size]) // line: map
		field[0] = 1;
	}
	free(field);
}

void allocates_mebibytes_until_refused(void)
{
	int count = 0;

	while (count < 1000 && omp_target_alloc(MIB, 0))
		count++;
	assert(!omp_target_alloc(MIB, 0));
	printf("%d\n", count);
	pause_for_test();
}

// 256 MiB, in a way that the argument names.
void hoards(void)
{
	char way = argument[0];

#pragma omp target // line: hoard
	{
		static char *volatile hoard;

		if (way == 'h')
			hoard = memset(malloc(256 * MIB), 1, 256 * MIB);
		for (int i = 0; way == 'r' && i < 256; i++) {
			hoard = mmap(NULL, MIB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
			mprotect(memset(hoard, 1, MIB), MIB, PROT_READ);
		}
		if (way == 'f')
			write_mebibytes(memfd_create("hoard", 0), 256);
		if (way == 'c' && fork() == 0)
			hoard = memset(malloc(1280 * MIB), 1, 1280 * MIB);
		linger(NULL);
	}
}

// Ends at once if the machine has no more tasks to give, since nothing else could then start.
void breeds(void)
{
#pragma omp target
	{
		pthread_attr_t small;
		pthread_t thread;

		pthread_attr_init(&small);
		pthread_attr_setstacksize(&small, 64 << 10);
		for (int i = 0; i < 4200; i++)
			if (pthread_create(&thread, &small, linger, NULL)) {
				fputs("no more tasks\n", stderr);
				_exit(EXIT_FAILURE);
			}
		linger_for(10);
	}
}

void beheads(void)
{
#pragma omp target
	{
		sigaction(SIGUSR1, &(struct sigaction){.sa_handler = end_thread}, NULL);
		tgkill(getpid(), getpid(), SIGUSR1);
		linger(NULL);
	}
}

void fills_its_directory(void)
{
#pragma omp target
	{
		char path[4096];

		snprintf(path, sizeof(path), "%s/ballast", getenv("TMPDIR"));
		fallocate(open(path, O_WRONLY | O_CREAT, 0600), 0, 0, 1025 * MIB);
		linger(NULL);
	}
}

void writes(void)
{
	long count = atol(argument);

#pragma omp target // line: write
	write_mebibytes(STDOUT_FILENO, count);
}

void writes_and_lingers(void)
{
#pragma omp target
	{
		write_mebibytes(STDOUT_FILENO, 3);
		linger(NULL);
	}
}

void prints(void)
{
	long lines = atol(argument);

#pragma omp target
	for (long i = 0; i < lines; i++)
		printf("%4095ld\n", i);
}

// Prints more than every buffer on the way holds, once the test has stopped reading.
void prints_after_a_pause(void)
{
#pragma omp target
	;
	pause_for_test();
	prints();
}

// Ignores what signals it can, and with an argument has a child that does the same.
void hangs(void)
{
	int with_child = argument != NULL;

#pragma omp target // line: hang
	{
		sigset_t all;

		sigfillset(&all);
		sigprocmask(SIG_BLOCK, &all, NULL);
		if (!with_child || fork())
			puts("hanging");
		else
			setsid();
		linger(NULL);
	}
}

void runs_many_short_kernels(void)
{
	for (int i = 0; i < 60; i++) {
#pragma omp target
		usleep(50000);
	}
}

void idles(void)
{
#pragma omp target
	;
	sleep(3);
#pragma omp target
	;
}

// Every file that it has, but for the one that its own code is in.
void resizes(void)
{
#pragma omp target
	for (int fd = 0; fd < 64; fd++) {
		char link[32], name[256] = "";

		snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
		if (readlink(link, name, sizeof(name) - 1) < 0 || strstr(name, "omp-remote-image"))
			continue;
		ftruncate(fd, 0);
		fcntl(fd, F_SETFL, 0);
		fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_FUTURE_WRITE);
	}
}

void closes(void)
{
#pragma omp target
	{
		close_range(0, ~0U, 0);
		linger(NULL);
	}
}

// For a third of a second, over the start of each mapping that it shares, where the state is.
void scribbles(void)
{
	unsigned seed = atoi(argument);

#pragma omp target
	{
		FILE *maps = fopen("/proc/self/maps", "r");
		uint64_t *shared[16];
		size_t count = 0;
		char line[512];

		while (maps && count < 16 && fgets(line, sizeof(line), maps))
			if (strstr(line, "omp-remote-pipe"))
				shared[count++] = (uint64_t *)strtoull(line, NULL, 16);
		if (count == 0)
			exit(0);
		fclose(maps);
		srandom(seed);
		for (int round = 0; round < 300; round++) {
			for (int i = 0; i < 100; i++)
				shared[random() % count][random() % 1024] =
					(uint64_t)random() * random() * random() >> random() % 64;
			write(3, "", 1);
			usleep(1000);
		}
		abort();
	}
}

// Checks its own sum in each of several kernels, with a pause in the middle.
void stands_by(void)
{
	long sum = 0;

#pragma omp target data map(sum)
	for (int i = 1; i <= 10; i++) {
#pragma omp target map(sum)
		sum += i;
		if (i == 5) {
#pragma omp target update from(sum)
			pause_for_test();
		}
	}
	assert(sum == 55);
}
