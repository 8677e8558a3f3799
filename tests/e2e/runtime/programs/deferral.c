// What a program can and cannot observe of work that it has not waited for: docs/deferral.md.
#define _GNU_SOURCE
#include "tests/e2e/programs/flag.h"
#include "tests/e2e/programs/scenario.h"

#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

static int is(const char *way)
{
	return strcmp(argument, way) == 0;
}

static void launch_doomed_kernel(void)
{
	volatile int *volatile nowhere = NULL;

#pragma omp target is_device_ptr(nowhere) // line: doomed
	{
		dawdle();
		*nowhere = 1; // NOLINT(clang-analyzer-core.NullDereference)
	}
}

static void launch_endless_kernel(void)
{
	struct flag started = flag_named("started"), never = flag_named("never");

#pragma omp target firstprivate(started, never)
	{
		flag_raise(&started);
		flag_await(&never);
	}
	flag_await(&started);
}

void fails_then_starts_next_stage(void)
{
	char *const command[] = {"/bin/sh", "-c", "touch flags/next", NULL};
	pid_t child = -1;

	launch_doomed_kernel();
	if (is("system"))
		assert(system(command[2]) == 0);
	else if (is("popen"))
		pclose(popen(command[2], "r"));
	else if (is("posix_spawn"))
		posix_spawn(&child, command[0], NULL, NULL, command, environ);
	else if (is("posix_spawnp"))
		posix_spawnp(&child, "sh", NULL, NULL, command, environ);
	else if (is("daemon"))
		child = daemon(1, 1);
	else if (is("fork"))
		child = fork();
	else if (is("vfork"))
		child = vfork(); // NOLINT(*-unsafe-functions,*.insecureAPI.vfork)
	if (child == 0) {	 // NOLINT(clang-analyzer-unix.Vfork)
		execv(command[0], command);
		_exit(1);
	}
	wait(NULL);
}

void fails_after_writing_a_file(void)
{
	FILE *results = fopen("results", "w");

	launch_doomed_kernel();
	fputs("so far\n", results); // NOLINT(clang-analyzer-unix.Stream): exit() flushes it
}

static void read_clock(void)
{
	omp_get_wtime();
}

void fails_in_exit_handler(void)
{
	fails_after_writing_a_file();
	atexit(read_clock);
	if (is("exit"))
		exit(0);
}

static void *offload_for_ever(void *unused)
{
	for (int count = 0;;) {
#pragma omp target map(count) device(1)
		count++;
	}
	return unused;
}

// The other thread may be the one to learn of the failure, while this one is in exit().
void fails_beside_busy_thread(void)
{
	pthread_t thread;

	launch_doomed_kernel();
	pthread_create(&thread, NULL, offload_for_ever, NULL);
	usleep(50000);
}

// Fetches its results, lets the test take the server away, and then releases what it has.
void outlives_its_server(void)
{
	int total[1] = {1}, device = omp_get_default_device();
	void *scratch = omp_target_alloc(100, device);
	FILE *results = fopen("results", "w");

#pragma omp target enter data map(to : total)
#pragma omp target
	total[0] += 41;
#pragma omp target update from(total)
	pause_for_test();
#pragma omp target exit data map(delete : total)
	omp_target_free(scratch, device);
	omp_get_wtime();
	fprintf(results, "%d\n", total[0]); // NOLINT(clang-analyzer-unix.Stream)
	if (argument && is("and_offloads")) {
#pragma omp target
		;
	}
}

void outlives_first_device(void)
{
	int total = 1;

#pragma omp target map(total) device(0)
	total += 10;
	pause_for_test();
#pragma omp target map(total) device(1)
	total += 100;
	printf("%d\n", total);
}

void loses_a_kernel(void)
{
	launch_endless_kernel();
	pause_for_test();
}

static void *leave(void *unused)
{
	(void)unused;
	if (is("exit"))
		exit(3);
	if (is("quick_exit"))
		quick_exit(3);
	_exit(3);
}

static void leave_on_signal(int number)
{
	(void)number;
	_exit(3);
}

void hangs_and_leaves(void)
{
	launch_endless_kernel();
	leave(NULL);
}

void hangs_and_watchdog_leaves(void)
{
	pthread_t watchdog;

	launch_endless_kernel();
	pthread_create(&watchdog, NULL, leave, NULL);
	pthread_join(watchdog, NULL);
}

void hangs_and_handler_leaves(void)
{
	launch_endless_kernel();
	signal(SIGTERM, leave_on_signal);
	raise(SIGTERM);
}

// The kernel takes longer than an exit waits for another thread's.
void ends_with_long_kernel(void)
{
	struct flag done = flag_named("done");

#pragma omp target firstprivate(done)
	{
		sleep(3);
		flag_raise(&done);
	}
}

// The second launch must wait for the first, which waits for the test.
void launches_new_kernel_twice(void)
{
	struct flag go = flag_named("go");

	for (int i = 0; i < 2; i++) {
#pragma omp target firstprivate(go)
		{
			flag_await(&go);
			dawdle();
		}
		flag_raise(&go);
	}
}

#pragma omp begin declare target
long steps_done;
#pragma omp end declare target

static void step(long trips, int microseconds)
{
	struct flag halfway = flag_named("halfway");

#pragma omp target teams distribute num_teams(1) firstprivate(halfway)
	for (long i = 0; i < trips; i++)
		if (i == 0 && microseconds) {
			usleep((useconds_t)microseconds);
			if (++steps_done == 100)
				flag_raise(&halfway);
		}
}

// A kernel that was quick on a small problem has to prove itself again on a large one.
void warms_up_then_steps(void)
{
	struct flag halfway = flag_named("halfway");

	for (int i = 0; i < 1000; i++)
		step(1, 0);
#pragma omp target update from(steps_done)
	for (int i = 0; i < 250; i++)
		step(1000, 10000);
	assert(flag_is_up(&halfway));
}

static int shared[4] = {1};

static void use_in_child(void)
{
	int *pointer = shared;

	if (is("kernel")) {
#pragma omp target
		shared[0]++;
	} else if (is("pointer")) {
#pragma omp target
		pointer[0]++;
	} else if (is("exit_data")) {
#pragma omp target exit data map(from : shared)
	} else if (is("declared")) {
#pragma omp target update from(steps_done)
	} else if (is("after_release")) {
#pragma omp target exit data map(delete : shared)
#pragma omp target
		shared[0]++;
		assert(shared[0] == 2);
	}
}

void child_uses_parents_data(void)
{
	int status;

#pragma omp target enter data map(to : shared)
#pragma omp target
	steps_done = shared[0] = 7;
	if (fork() == 0) {
		use_in_child();
		exit(0);
	}
	wait(&status);
#pragma omp target exit data map(from : shared)
	printf("%s %d\n", status ? "refused" : "allowed", shared[0]);
}

// Its own sockets take the numbers of the library's, which must neither write to nor close them.
void reuses_descriptors(void)
{
	int ends[2] = {0}, count = 0;
	char byte;

#pragma omp target map(count)
	count++;
	closefrom(3);
	assert(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
	for (int number = 100; number < 300; number++)
		dup2(ends[0], number);
	dawdle();
	if (fork() == 0) {
		for (int number = 100; number < 300; number++)
			assert(fcntl(number, F_GETFD) >= 0);
		_exit(0);
	}
	wait(&count);
#pragma omp target enter data map(alloc : count)
	assert(count == 0 && read(ends[1], &byte, 1) < 0);
	puts("untouched");
#pragma omp target map(always, tofrom : count)
	count++;
}
