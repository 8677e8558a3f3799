#include "client/runtime/stats/unused_run.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/common/run_marker.h"
#include "core/os/path.h"
#include "core/os/stderr.h"

/* Registers a destructor for C++'s thread_local. exit() runs these before any exit handler. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);

/* Set only in the run's first process. The path is copied, since the environment may change. */
static pid_t first_process;
static struct omr_path marker;

void omr_unused_run_cancel(void)
{
	pid_t process;
	const char *path = first_process ? marker.text : omr_run_marker(&process);

	if (path)
		unlink(path);
}

/* Returns true if a child is still running, and so may yet register an image. */
static bool has_running_child(void)
{
	siginfo_t child = {0};

	return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && !child.si_pid;
}

__attribute__((destructor)) void omr_unused_run_report(void)
{
	if (first_process == getpid() && unlink(marker.text) == 0 && !has_running_child())
		omr_print_notice(
			"no process of this run had code to offload, so any target region ran on "
			"this machine; compile and link with the flags that `omp-remote cflags` prints");
}

static void report_early(void *unused)
{
	(void)unused;
	omr_unused_run_report();
}

__attribute__((constructor)) static void find_marker(void)
{
	pid_t process;
	const char *path = omr_run_marker(&process);

	if (!path || process != getpid() || access(path, F_OK))
		return;
	first_process = process;
	snprintf(marker.text, sizeof(marker.text), "%s", path);
	/* Launchers such as `timeout` close standard error in an exit handler of their own. */
	__cxa_thread_atexit_impl(report_early, NULL, &marker);
}
