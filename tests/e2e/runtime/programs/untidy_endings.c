// Programs that end while other threads, children or handlers still have to do with the device.
#include "tests/e2e/programs/flag.h"
#include "tests/e2e/programs/scenario.h"

#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

static void *buffer;
static int resident;

static void clean_up(void)
{
	omp_target_free(buffer, 0);
#pragma omp target exit data map(delete : resident)
}

static void own_device_memory(void)
{
	buffer = omp_target_alloc(64 << 20, 0);
#pragma omp target enter data map(to : resident)
	atexit(clean_up);
}

static void *wait_for_stuck_kernel(void *unused)
{
	struct flag started = flag_named("started"), never = flag_named("never");
	int result = 0;

#pragma omp target firstprivate(started, never) map(from : result)
	{
		flag_raise(&started);
		flag_await(&never);
	}
	return unused;
}

static pthread_t start_stuck_thread(void)
{
	struct flag started = flag_named("started");
	pthread_t thread;

	pthread_create(&thread, NULL, wait_for_stuck_kernel, NULL);
	flag_await(&started);
	return thread;
}

void watchdog_exit(void)
{
	start_stuck_thread();
	exit(3);
}

void watchdog_hasty_exit(void)
{
	start_stuck_thread();
	_exit(3);
}

static void exit_on_signal(int number)
{
	(void)number;
	exit(3); // NOLINT(bugprone-signal-handler): programs do
}

void handler_exits(void)
{
	pthread_t thread;

	own_device_memory();
	signal(SIGUSR1, exit_on_signal);
	thread = start_stuck_thread();
	pthread_kill(thread, SIGUSR1);
	pthread_join(thread, NULL);
}

static void *offload_for_ever(void *unused)
{
	struct flag started = flag_named("started");

	for (int count = 0;; flag_raise(&started)) {
#pragma omp target map(tofrom : count)
		count++;
	}
	return unused;
}

void other_thread_is_busy(void)
{
	struct flag started = flag_named("started");
	pthread_t thread;

	pthread_create(&thread, NULL, offload_for_ever, NULL);
	flag_await(&started);
	exit(3);
}

void child_runs_parents_clean_up(void)
{
	int status;

	own_device_memory();
	if (fork() == 0) {
		assert(omp_target_alloc(64 << 20, 0) != buffer);
		exit(3);
	}
	wait(&status);
	exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}
