// What a program may do with its streams, its files and its environment.
#define _GNU_SOURCE
#include "tests/e2e/programs/scenario.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef VERSION
#define VERSION 1
#endif

static int doubled(int value)
{
#pragma omp target map(tofrom : value)
	value *= 2;
	return value;
}

// Offloads, and then runs its argument as a shell command.
void shell(void)
{
	int status;

	assert(doubled(VERSION) == 2 * VERSION);
	status = system(argument); // NOLINT(cert-env33-c)
	exit(WEXITSTATUS(status));
}

void describes_itself(void)
{
	printf("%s %d [%s] terminal=%d\n", program_invocation_short_name, VERSION, argument,
	       isatty(STDOUT_FILENO));
}

void doubles_its_input(void)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (int value; scanf("%d", &value) == 1;)
		printf("%d\n", doubled(value));
}

void crashes_after_writing(void)
{
	FILE *file = fopen("partial", "w");

	fprintf(file, "%d", doubled(4));
	fclose(file);
	abort();
}

static void leave(int number)
{
	_exit(number);
}

void waits_for_a_signal(void)
{
	signal(SIGUSR1, leave);
	doubled(1);
	printf("%d paused\n", getpid());
	fflush(stdout);
	for (;;)
		pause();
}

void prints_for_ever(void)
{
	for (;;)
		puts("more");
}

void needs_results(void)
{
	for (int i = 0; i < 20; i++)
		doubled(i + 1);
}
