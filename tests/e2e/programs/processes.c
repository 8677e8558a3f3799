// Programs that let the test see what the library does to them, and what the link takes from them.
#define _GNU_SOURCE
#include "tests/e2e/programs/flag.h"
#include "tests/e2e/programs/scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

static void offload(void)
{
	int value = 1;

#pragma omp target map(tofrom : value)
	value++;
	assert(value == 2);
}

void before_offloading(void)
{
	pause_for_test();
}

void between_kernels(void)
{
	offload();
	pause_for_test();
	offload();
}

void with_much_to_inherit(void)
{
	sigset_t blocked;
	cpu_set_t one_core;

	open("private-file", O_CREAT | O_WRONLY, 0600);
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGUSR1);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	signal(SIGQUIT, SIG_IGN);
	CPU_ZERO(&one_core);
	CPU_SET(sched_getcpu(), &one_core);
	sched_setaffinity(0, sizeof(one_core), &one_core);
	between_kernels();
}

void wait_for_children(void)
{
	offload();
	pid_t child = fork();

	if (child == 0)
		_exit(0);
	pid_t first = wait(NULL), second = waitpid(-1, NULL, WNOHANG);

	assert(first == child && second == -1 && errno == ECHILD);
	printf("pid %d\n", getpid());
}

void in_endless_kernel(void)
{
	struct flag started = flag_named("started"), never = flag_named("never");

#pragma omp target
	;
	// A child that outlives the program must not keep its session open.
	if (fork() == 0) {
		getchar();
		_exit(0);
	}
#pragma omp target firstprivate(started, never)
	{
		flag_raise(&started);
		flag_await(&never);
	}
	flag_await(&started);
	pause_for_test();
}
