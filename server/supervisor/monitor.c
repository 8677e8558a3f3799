#include "server/supervisor/monitor.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/util/array.h"
#include "core/util/units.h"
#include "plugins/backend.h"
#include "server/common/log.h"
#include "server/common/worker_startup.h"
#include "server/supervisor/denial_log.h"
#include "server/supervisor/proc_usage.h"

enum {
	MOST_THREADS = 4096,
	/* Beyond --memory-limit: for the pipe, images, stacks and libraries, or for a driver. */
	OWN_MEMORY = 128 << 20,
	DRIVER_MEMORY = 1 << 30,
	PATROLS_PER_WALK = 10, /* of the workspace */
	HEADLESS_PATROLS = 5,
	RESERVED_PATROLS = 20,
	STACK_SIZE = 512 << 10,
	SECONDS_TO_CLEAR_UP = 5,
};

enum {
	NEWS, /* from the broker: of the session's end, or of the dismissal */
	SOCKET,
	LISTENER,
	WATCHED
};

struct omr_monitor {
	struct omr_monitor_params ward;
	struct pollfd polled[WATCHED];
	int news, reservation;
	bool has_terms;
	struct omr_sandbox_status terms;
	uint64_t patrols, headless, reserved;

	/* Under the lock. Until its warden is dismissed, a worker's pid cannot be reused. */
	bool dismissed, ended_well;
	char offence[sizeof(((struct omr_exit_info *)0)->offence)];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t cleared_up = PTHREAD_COND_INITIALIZER;
static size_t clearing_up;

static void OMR_PRINTF(2, 3) condemn(struct omr_monitor *warden, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	pthread_mutex_lock(&lock);
	if (!warden->dismissed && !warden->offence[0]) {
		vsnprintf(warden->offence, sizeof(warden->offence), format, args);
		kill(-warden->ward.pid, SIGKILL);
	}
	pthread_mutex_unlock(&lock);
	va_end(args);
}

static void check_output(struct omr_monitor *warden)
{
	uint64_t limit = warden->ward.limits.output_size;
	struct stat file;

	for (size_t i = 0; limit && i < OMR_LENGTH(warden->ward.outputs); i++)
		if (fstat(warden->ward.outputs[i], &file) == 0 && (uint64_t)file.st_size > limit)
			condemn(warden,
				"wrote more to descriptor %zu than the server's --max-output-buffer "
				"of %s\nPrint through stdout or stderr, which are not held back.",
				i + 1, omr_size_text(limit).text);
}

static void drop_reservation(struct omr_monitor *warden)
{
	if (warden->reservation >= 0)
		close(warden->reservation);
	warden->reservation = -1;
}

static void patrol(struct omr_monitor *warden)
{
	uint64_t limit = warden->ward.limits.memory;
	unsigned needs = warden->terms.needs;
	unsigned scope = (limit ? OMR_PROC_USAGE_FILES : 0) |
			 (needs & OMR_NEEDS_TOOLS ? OMR_PROC_USAGE_CHILDREN : 0);
	struct omr_proc_usage census = omr_proc_usage_read(warden->ward.pid, scope, MOST_THREADS);

	check_output(warden);
	if (limit &&
	    census.memory > limit + (needs & OMR_NEEDS_DRIVER ? DRIVER_MEMORY : OWN_MEMORY))
		condemn(warden,
			"took %s of the node's memory, and the server's --memory-limit is %s\n"
			"Allocate less in kernels, or ask the server's admin for more.",
			omr_size_text(census.memory).text, omr_size_text(limit).text);
	if (census.threads > MOST_THREADS)
		condemn(warden,
			"started more than %d threads, which is the most that a device allows",
			MOST_THREADS);
	/* Any process is so for a moment while it ends. */
	warden->headless = census.headless ? warden->headless + 1 : 0;
	if (warden->headless >= HEADLESS_PATROLS)
		condemn(warden, "ended the worker's first thread");
	if (++warden->patrols % PATROLS_PER_WALK == 0 &&
	    omr_scratch_dir_exceeds_limit(&warden->terms.scratch_dir))
		condemn(warden, "filled its folder on the server, which holds %s",
			omr_size_text(OMR_SCRATCH_DIR_LIMIT).text);
	/* A worker that hangs in its driver must not hold up the key's next one. */
	if (warden->reservation >= 0 && ++warden->reserved >= RESERVED_PATROLS)
		drop_reservation(warden);
}

static void announce(const struct omr_monitor *warden)
{
	const char *backend = warden->ward.backend;

	if (warden->terms.missing[0])
		omr_log("the sandbox of back end %s is incomplete: %s", backend,
			warden->terms.missing);
	else if ((warden->terms.needs & OMR_NEEDS_DRIVER) && warden->polled[LISTENER].fd < 0)
		omr_log("system calls that are refused to back end %s cannot be logged here",
			backend);
}

static bool take_terms(struct omr_monitor *warden)
{
	alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	struct iovec body = {&warden->terms, sizeof(warden->terms)};
	struct msghdr message = {.msg_iov = &body,
				 .msg_iovlen = 1,
				 .msg_control = control,
				 .msg_controllen = sizeof(control)};

	warden->has_terms = true;
	if (recvmsg(warden->ward.socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) <= 0)
		return false;
	if (message.msg_controllen)
		memcpy(&warden->polled[LISTENER].fd, CMSG_DATA((struct cmsghdr *)control),
		       sizeof(int));
	if (warden->ward.announces)
		announce(warden);
	return true;
}

static bool take_complaint(const struct omr_monitor *warden)
{
	char allowance[256] = "";

	if (recv(warden->ward.socket, allowance, sizeof(allowance) - 1, MSG_DONTWAIT) <= 0)
		return false;
	omr_denial_log_path(warden->ward.backend, allowance);
	return true;
}

static void stop_watching(struct omr_monitor *warden, int which)
{
	if (warden->polled[which].fd >= 0)
		close(warden->polled[which].fd);
	warden->polled[which].fd = -1;
}

/* Returns false once it is dismissed. */
static bool take_news(struct omr_monitor *warden)
{
	struct omr_error retried;
	eventfd_t count;
	bool dismissed;

	pthread_mutex_lock(&lock);
	eventfd_read(warden->news, &count);
	dismissed = warden->dismissed;
	pthread_mutex_unlock(&lock);
	if (!dismissed)
		omr_scratch_dir_lock_archive(&warden->terms.scratch_dir, &warden->reservation,
					     &retried);
	return !dismissed;
}

/* Returns false once it is dismissed, and has heard all that the worker said. */
static bool attend(struct omr_monitor *warden, uint64_t nanoseconds)
{
	struct timespec timeout = omr_timespec(nanoseconds);
	struct pollfd *polled = warden->polled;

	if (ppoll(polled, WATCHED, &timeout, NULL) <= 0)
		return true;
	if (polled[LISTENER].revents & POLLIN)
		omr_denial_log_syscall(warden->ward.backend, polled[LISTENER].fd);
	else if (polled[LISTENER].revents)
		stop_watching(warden, LISTENER);
	if (!polled[SOCKET].revents)
		return !polled[NEWS].revents || take_news(warden);
	if (!(warden->has_terms ? take_complaint(warden) : take_terms(warden)))
		stop_watching(warden, SOCKET);
	return true;
}

static void clear_up(struct omr_monitor *warden)
{
	const struct omr_scratch_dir *workspace = &warden->terms.scratch_dir;
	struct omr_error err;

	/* A driver that was cut short may have left half a file. */
	if (warden->ended_well &&
	    !(omr_scratch_dir_lock_archive(workspace, &warden->reservation, &err) &&
	      omr_scratch_dir_save(workspace, &err)))
		omr_log("back end %s will have to compile again, as its folder cannot be cached: %s",
			warden->ward.backend, err.text);
	drop_reservation(warden);
	omr_scratch_dir_remove(workspace);
}

static void *keep_watch(void *context)
{
	struct omr_monitor *warden = context;
	uint64_t now = omr_now(), next = now + OMR_MONITOR_INTERVAL;

	while (attend(warden, next - now))
		if ((now = omr_now()) >= next) {
			patrol(warden);
			next = now + OMR_MONITOR_INTERVAL;
		}
	clear_up(warden);
	for (int which = 0; which < WATCHED; which++)
		stop_watching(warden, which);
	close(warden->ward.outputs[0]);
	close(warden->ward.outputs[1]);
	free(warden);

	pthread_mutex_lock(&lock);
	clearing_up--;
	pthread_cond_signal(&cleared_up);
	pthread_mutex_unlock(&lock);
	return NULL;
}

static void await_wardens(void)
{
	struct timespec deadline = {time(NULL) + SECONDS_TO_CLEAR_UP, 0};

	pthread_mutex_lock(&lock);
	while (clearing_up && pthread_cond_timedwait(&cleared_up, &lock, &deadline) == 0)
		continue;
	pthread_mutex_unlock(&lock);
}

static void await_wardens_at_exit(void)
{
	atexit(await_wardens);
}

static int start_thread(struct omr_monitor *warden)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_attr_t attributes;
	pthread_t thread;
	int status;

	pthread_once(&once, await_wardens_at_exit);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	status = pthread_create(&thread, &attributes, keep_watch, warden);
	pthread_attr_destroy(&attributes);
	return status;
}

bool omr_monitor_start(const struct omr_monitor_params *ward, struct omr_monitor **out,
		       struct omr_error *err)
{
	struct omr_monitor *warden = malloc(sizeof(*warden));
	int news = warden ? eventfd(0, EFD_CLOEXEC) : -1;

	if (news >= 0) {
		*warden = (struct omr_monitor){
			.ward = *ward,
			.polled = {{news, POLLIN, 0}, {ward->socket, POLLIN, 0}, {-1, POLLIN, 0}},
			.news = news,
			.reservation = -1,
		};
		if ((errno = start_thread(warden)) == 0) {
			*out = warden;
			return true;
		}
	}
	omr_error_set_errno(err, "the server cannot watch over a worker");
	if (news >= 0)
		close(news);
	free(warden);
	return false;
}

void omr_monitor_expect_exit(struct omr_monitor *warden)
{
	eventfd_write(warden->news, 1);
}

static bool has_ended_well(pid_t worker)
{
	siginfo_t end = {0};

	return waitid(P_PID, (id_t)worker, &end, WEXITED | WNOHANG | WNOWAIT) == 0 &&
	       end.si_code == CLD_EXITED && end.si_status == 0;
}

void omr_monitor_stop(struct omr_monitor *warden, struct omr_exit_info *findings)
{
	char *words = findings->last_words;
	ssize_t got = pread(warden->ward.outputs[1], words, sizeof(findings->last_words) - 1, 0);

	words[got > 0 ? got : 0] = '\0';
	check_output(warden);
	pthread_mutex_lock(&lock);
	memcpy(findings->offence, warden->offence, sizeof(findings->offence));
	warden->ended_well = has_ended_well(warden->ward.pid);
	warden->dismissed = true;
	clearing_up++;
	eventfd_write(warden->news, 1);
	pthread_mutex_unlock(&lock);
}
