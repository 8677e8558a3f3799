#include "server/supervisor/monitor.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/socket.h"
#include "core/util/array.h"
#include "core/util/units.h"
#include "plugins/backend.h"
#include "server/common/log.h"
#include "server/common/worker_startup.h"
#include "server/supervisor/denial_log.h"
#include "server/supervisor/proc_usage.h"

enum {
	MOST_THREADS = 4096,
	/* Allowed beyond --memory-limit: for the shm, images, stacks and libraries, or a driver. */
	OWN_MEMORY = 128 << 20,
	DRIVER_MEMORY = 1 << 30,
	CHECKS_PER_WALK = 10, /* of the scratch directory */
	MAIN_THREAD_CHECKS = 5,
	ARCHIVE_LOCK_CHECKS = 20,
	STACK_SIZE = 512 << 10,
	CLEANUP_SECONDS = 5,
};

enum {
	WAKEUP, /* an eventfd: the session has ended, or the monitor is stopped */
	SOCKET,
	LISTENER,
	WATCHED
};

struct omr_monitor {
	struct omr_monitor_params params;
	struct pollfd polled[WATCHED];
	int archive_lock;
	bool has_status;
	struct omr_sandbox_status sandbox;
	uint64_t checks, checks_exited, checks_locked;

	/* `lock` guards these fields. Until `stopped` is set, the worker's pid cannot be reused. */
	bool stopped, clean_exit, timed_out;
	struct omr_text violation;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t cleaned_up = PTHREAD_COND_INITIALIZER;
static size_t cleaning_up;

/* Kills the worker and records why, unless it has ended. Only the first violation counts. */
static void OMR_PRINTF(2, 3) kill_for_limit(struct omr_monitor *monitor, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	pthread_mutex_lock(&lock);
	if (!monitor->stopped && !monitor->violation.text[0]) {
		vsnprintf(monitor->violation.text, sizeof(monitor->violation.text), format, args);
		kill(-monitor->params.pid, SIGKILL);
	}
	pthread_mutex_unlock(&lock);
	va_end(args);
}

static void check_kernel_time(struct omr_monitor *monitor)
{
	struct omr_monitor_params *params = &monitor->params;

	/* The check reads the worker's shm, which is unmapped once the monitor is stopped. */
	pthread_mutex_lock(&lock);
	if (!monitor->stopped && !monitor->violation.text[0] &&
	    omr_kernel_timeout_check(&params->timeout, params->pid, &monitor->violation)) {
		monitor->timed_out = true;
		kill(-params->pid, SIGKILL);
	}
	pthread_mutex_unlock(&lock);
}

static void check_output(struct omr_monitor *monitor)
{
	uint64_t limit = monitor->params.limits.output_size;
	struct stat file;

	for (size_t i = 0; i < OMR_LENGTH(monitor->params.outputs); i++)
		if (fstat(monitor->params.outputs[i], &file) == 0 &&
		    omr_exceeds((uint64_t)file.st_size, limit))
			kill_for_limit(
				monitor,
				"wrote more to descriptor %zu than the server's --max-output-buffer "
				"of %s\nPrint through stdout or stderr, which are not held back.",
				i + 1, omr_size_text(limit).text);
}

static void check_limits(struct omr_monitor *monitor)
{
	uint64_t limit = monitor->params.limits.memory;
	unsigned needs = monitor->sandbox.needs;
	unsigned scope = (limit ? OMR_PROC_USAGE_FILES : 0) |
			 (needs & OMR_NEEDS_TOOLS ? OMR_PROC_USAGE_CHILDREN : 0);
	struct omr_proc_usage usage = omr_proc_usage_read(monitor->params.pid, scope, MOST_THREADS);

	check_kernel_time(monitor);
	check_output(monitor);
	if (limit && usage.memory > limit + (needs & OMR_NEEDS_DRIVER ? DRIVER_MEMORY : OWN_MEMORY))
		kill_for_limit(
			monitor,
			"took %s of the node's memory, and the server's --memory-limit is %s\n"
			"Allocate less in kernels, or ask the server's admin for more.",
			omr_size_text(usage.memory).text, omr_size_text(limit).text);
	if (usage.threads > MOST_THREADS)
		kill_for_limit(
			monitor,
			"started more than %d threads, which is the most that a device allows",
			MOST_THREADS);
	/* An exiting process is briefly in this state, so require several checks in a row. */
	monitor->checks_exited = usage.main_thread_exited ? monitor->checks_exited + 1 : 0;
	if (monitor->checks_exited >= MAIN_THREAD_CHECKS)
		kill_for_limit(monitor, "ended the worker's first thread");
	if (++monitor->checks % CHECKS_PER_WALK == 0 &&
	    omr_scratch_dir_exceeds_limit(&monitor->sandbox.scratch_dir))
		kill_for_limit(monitor, "filled its directory on the server, which holds %s",
			       omr_size_text(OMR_SCRATCH_DIR_LIMIT).text);
	/* A worker that hangs in its driver must not hold up the key's next one. */
	if (monitor->archive_lock >= 0 && ++monitor->checks_locked >= ARCHIVE_LOCK_CHECKS)
		omr_close(&monitor->archive_lock);
}

static void log_sandbox_status(const struct omr_monitor *monitor)
{
	const char *backend = monitor->params.backend;

	if (monitor->sandbox.missing[0])
		omr_log("the sandbox of backend %s is incomplete: %s", backend,
			monitor->sandbox.missing);
	else if ((monitor->sandbox.needs & OMR_NEEDS_DRIVER) && monitor->polled[LISTENER].fd < 0)
		omr_log("system calls that are refused to backend %s cannot be logged here",
			backend);
}

static bool receive_status(struct omr_monitor *monitor)
{
	monitor->has_status = true;
	if (!omr_socket_receive(monitor->params.socket, &monitor->sandbox, sizeof(monitor->sandbox),
				&monitor->polled[LISTENER].fd, 1, MSG_DONTWAIT))
		return false;
	if (monitor->params.logs_sandbox)
		log_sandbox_status(monitor);
	return true;
}

/* Returns false if the monitor is stopped. If only the session has ended, locks the archive. */
static bool handle_wakeup(struct omr_monitor *monitor)
{
	eventfd_t count;
	bool stopped;

	pthread_mutex_lock(&lock);
	eventfd_read(monitor->polled[WAKEUP].fd, &count);
	stopped = monitor->stopped;
	pthread_mutex_unlock(&lock);
	if (!stopped)
		omr_scratch_dir_lock_archive(&monitor->sandbox.scratch_dir, &monitor->archive_lock,
					     NULL);
	return !stopped;
}

/* Waits for events and handles them. Returns false once stopped and the socket is drained. */
static bool handle_events(struct omr_monitor *monitor, uint64_t nanoseconds)
{
	struct timespec timeout = omr_timespec(nanoseconds);
	struct pollfd *polled = monitor->polled;

	if (ppoll(polled, WATCHED, &timeout, NULL) <= 0)
		return true;
	if (polled[LISTENER].revents & POLLIN)
		omr_denial_log_syscall(monitor->params.backend, polled[LISTENER].fd);
	else if (polled[LISTENER].revents)
		omr_close(&monitor->polled[LISTENER].fd);
	if (!polled[SOCKET].revents)
		return !polled[WAKEUP].revents || handle_wakeup(monitor);
	if (!(monitor->has_status ? omr_denial_log_path(monitor->params.backend, polled[SOCKET].fd)
				  : receive_status(monitor)))
		omr_close(&monitor->polled[SOCKET].fd);
	return true;
}

static void clean_up(struct omr_monitor *monitor)
{
	const struct omr_scratch_dir *scratch = &monitor->sandbox.scratch_dir;
	struct omr_error err;

	/* Save only after a clean exit, since an interrupted driver may have left half a file. */
	if (monitor->clean_exit &&
	    !(omr_scratch_dir_lock_archive(scratch, &monitor->archive_lock, &err) &&
	      omr_scratch_dir_save(scratch, &err)))
		omr_log("backend %s will have to compile again, as its directory cannot be cached: %s",
			monitor->params.backend, err.text);
	omr_close(&monitor->archive_lock);
	omr_scratch_dir_remove(scratch);
}

static void *run_monitor(void *context)
{
	struct omr_monitor *monitor = context;
	uint64_t now = omr_now(), next = now + OMR_MONITOR_INTERVAL;

	while (handle_events(monitor, next - now))
		if ((now = omr_now()) >= next) {
			check_limits(monitor);
			next = now + OMR_MONITOR_INTERVAL;
		}
	clean_up(monitor);
	for (int which = 0; which < WATCHED; which++)
		omr_close(&monitor->polled[which].fd);
	close(monitor->params.outputs[0]);
	close(monitor->params.outputs[1]);
	free(monitor);

	pthread_mutex_lock(&lock);
	cleaning_up--;
	pthread_cond_signal(&cleaned_up);
	pthread_mutex_unlock(&lock);
	return NULL;
}

void omr_monitor_wait_for_cleanup(void)
{
	struct timespec deadline = {time(NULL) + CLEANUP_SECONDS, 0};

	pthread_mutex_lock(&lock);
	while (cleaning_up && pthread_cond_timedwait(&cleaned_up, &lock, &deadline) == 0)
		continue;
	pthread_mutex_unlock(&lock);
}

static int start_thread(struct omr_monitor *monitor)
{
	pthread_attr_t attributes;
	pthread_t thread;
	int status;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	status = pthread_create(&thread, &attributes, run_monitor, monitor);
	pthread_attr_destroy(&attributes);
	return status;
}

bool omr_monitor_start(const struct omr_monitor_params *params, struct omr_monitor **out,
		       struct omr_error *err)
{
	struct omr_monitor *monitor = malloc(sizeof(*monitor));
	int wakeup = monitor ? eventfd(0, EFD_CLOEXEC) : -1;

	if (wakeup >= 0) {
		*monitor = (struct omr_monitor){
			.params = *params,
			.polled = {{wakeup, POLLIN, 0},
				   {params->socket, POLLIN, 0},
				   {-1, POLLIN, 0}},
			.archive_lock = -1,
		};
		if ((errno = start_thread(monitor)) == 0) {
			*out = monitor;
			return true;
		}
	}
	omr_error_set_errno(err, "the server cannot watch over a worker");
	omr_close(&wakeup);
	free(monitor);
	return false;
}

void omr_monitor_expect_exit(struct omr_monitor *monitor)
{
	eventfd_write(monitor->polled[WAKEUP].fd, 1);
}

void omr_monitor_stop(struct omr_monitor *monitor, struct omr_exit_info *end)
{
	siginfo_t child = {0};
	ssize_t got;

	waitid(P_PID, (id_t)monitor->params.pid, &child, WEXITED | WNOWAIT);
	*end = child.si_code == CLD_EXITED ? (struct omr_exit_info){.status = child.si_status}
					   : (struct omr_exit_info){.signal = child.si_status};
	got = pread(monitor->params.outputs[1], end->stderr_tail, sizeof(end->stderr_tail) - 1, 0);
	end->stderr_tail[got > 0 ? got : 0] = '\0';
	/* A worker that finds its output over the limit kills itself, between two checks. */
	check_output(monitor);
	pthread_mutex_lock(&lock);
	if (end->signal == SIGKILL || end->signal == SIGXFSZ) {
		end->violation = monitor->violation;
		end->timed_out = monitor->timed_out;
	}
	monitor->clean_exit = child.si_code == CLD_EXITED && end->status == 0;
	monitor->stopped = true;
	cleaning_up++;
	eventfd_write(monitor->polled[WAKEUP].fd, 1);
	pthread_mutex_unlock(&lock);
}
