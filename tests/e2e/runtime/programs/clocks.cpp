// Which clock reads wait for the device, and which must not.
#include "tests/e2e/programs/flag.h"
#include "tests/e2e/programs/scenario.h"

#include <chrono>
#include <csignal>
#include <cstddef>
#include <ctime>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <omp.h>
#include <string_view>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/times.h>
#include <thread>

static struct flag started = flag_named("started"), go = flag_named("go");
static struct flag done = flag_named("done");

// Reads the clock that the argument names.
static void read_clock()
{
	std::string_view name = argument;
	timespec fine;
	timeval coarse;
	rusage usage;
	timeb old;
	tms ticks;

	if (name == "omp_get_wtime")
		omp_get_wtime();
	else if (name == "clock_gettime")
		clock_gettime(CLOCK_MONOTONIC, &fine);
	else if (name == "gettimeofday")
		gettimeofday(&coarse, nullptr);
	else if (name == "steady_clock")
		std::chrono::steady_clock::now();
	else if (name == "system_clock")
		std::chrono::system_clock::now();
	else if (name == "time")
		time(nullptr);
	else if (name == "clock")
		clock();
	else if (name == "timespec_get")
		timespec_get(&fine, TIME_UTC);
	else if (name == "times")
		times(&ticks);
	else if (name == "getrusage")
		getrusage(RUSAGE_SELF, &usage);
	else if (name == "ftime")
		ftime(&old); // NOLINT(clang-diagnostic-deprecated-declarations)
	else
		abort();
}

#pragma omp begin declare target
static void work(struct flag started, struct flag go, struct flag done)
{
	flag_raise(&started);
	flag_await(&go);
	dawdle();
	flag_raise(&done);
}
#pragma omp end declare target

static void launch()
{
#pragma omp target firstprivate(started, go, done)
	work(started, go, done);
}

static void launch_nowait()
{
#pragma omp target firstprivate(started, go, done) nowait
	work(started, go, done);
}

static void expect_clock_to_wait()
{
	flag_raise(&go);
	read_clock();
	assert(flag_is_up(&done));
}

// A clock that waited would never get to `go`.
static void expect_clock_not_to_wait()
{
	flag_await(&started);
	read_clock();
	flag_raise(&go);
}

static void every_few_microseconds(void (*handler)(int))
{
	const itimerval often = {{0, 200}, {0, 200}};

	signal(SIGALRM, handler);
	setitimer(ITIMER_REAL, &often, nullptr);
}

static void die_at_any_system_call_but_clocks_and_exit()
{
	sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_gettime, 3, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_gettimeofday, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	sock_fprog filter = {std::size(code), code};

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		abort();
}

extern "C" {

void after_kernel()
{
	launch();
	expect_clock_to_wait();
}

void after_taskwait()
{
	launch_nowait();
#pragma omp taskwait
	expect_clock_to_wait();
}

void after_taskgroup()
{
#pragma omp taskgroup
	launch_nowait();
	expect_clock_to_wait();
}

void after_barrier()
{
#pragma omp parallel num_threads(2)
	{
#pragma omp single nowait
		launch_nowait();
#pragma omp barrier
		expect_clock_to_wait();
	}
}

void after_parallel_region()
{
#pragma omp parallel num_threads(2)
#pragma omp masked
	launch_nowait();
	expect_clock_to_wait();
}

void on_openmp_thread()
{
	launch();
#pragma omp parallel num_threads(2)
#pragma omp masked filter(1)
	expect_clock_to_wait();
}

void after_work_of_other_openmp_thread()
{
#pragma omp parallel num_threads(2)
#pragma omp masked filter(1)
	launch();
	expect_clock_to_wait();
}

void in_dependent_task()
{
#pragma omp target firstprivate(started, go, done) nowait depend(out : done)
	work(started, go, done);
#pragma omp task depend(in : done)
	expect_clock_to_wait();
#pragma omp taskwait
}

void after_joining_a_thread()
{
	flag_raise(&go);
	std::thread(launch).join();
	expect_clock_to_wait();
}

// The main thread uses OpenMP, but not for offloading, and watches another thread's kernel.
void on_watching_main_thread()
{
	omp_get_num_devices();
#pragma omp parallel num_threads(2)
	dawdle();
	std::thread job([] {
#pragma omp parallel num_threads(2)
		dawdle();
		launch();
		flag_await(&done);
	});

	flag_await(&started);
	dawdle();
	expect_clock_not_to_wait();
	job.join();
}

// libomp has shut down by the time that the main thread, which has never used it, exits.
void on_other_thread_only()
{
	std::thread(after_taskwait).join();
}

void in_signal_handler()
{
	launch();
	signal(SIGUSR1, [](int) { expect_clock_to_wait(); });
	raise(SIGUSR1);
}

void while_kernel_is_stuck()
{
	launch();
	expect_clock_not_to_wait();
}

void before_taskwait()
{
	launch_nowait();
	expect_clock_not_to_wait();
#pragma omp taskwait
}

void on_foreign_thread()
{
	launch();
	std::thread(expect_clock_not_to_wait).join();
}

// The handler interrupts a wait that only the handler can bring to an end.
void in_handler_inside_the_library()
{
	int result = 0;

	every_few_microseconds([](int) {
		if (flag_is_up(&started))
			expect_clock_not_to_wait();
	});
#pragma omp target firstprivate(started, go, done) map(from : result)
	{
		work(started, go, done);
		result = 1;
	}
	assert(result);
}

// Signals land everywhere: in the library, in malloc, and between them with work unfinished.
void in_storm_of_signals()
{
	long total = 0;

	every_few_microseconds([](int) { read_clock(); });
#pragma omp target data map(tofrom : total)
	for (long i = 1; i <= 2000; i++) {
#pragma omp target map(tofrom : total)
		total += i;
		for (size_t size = 1; size < 100; size++) {
			void *volatile block = malloc(size * 100);

			free(block);
		}
	}
	assert(total == 2001000);
}

void when_idle()
{
	after_kernel();
	die_at_any_system_call_but_clocks_and_exit();
	for (int i = 0; i < 1000; i++)
		read_clock();
	syscall(SYS_exit_group, 0);
}
}
