#include "client/runtime/session/sync.h"

#include <errno.h>
#include <unistd.h>

#include "client/runtime/debug/debugger.h"
#include "client/runtime/session/estimate.h"
#include "client/runtime/session/fatal.h"
#include "client/runtime/session/wait.h"
#include "core/os/stderr.h"
#include "core/util/array.h"

/* How long an exit waits for work that it does not depend on. */
#define EXIT_TIMEOUT (2 * OMR_SECOND)

/* Describes one wait, which covers every open device. */
struct wait {
	/* Returns the last request to wait for. */
	uint64_t (*goal)(const struct omr_client_device *device);
	enum omr_wait_reason reason;
	enum omr_output_mode mode;
	bool is_avoidable; /* by the mode `estimate` */
	bool has_deadline; /* omr_thread.exit_deadline applies */
};

static void fail(const struct omr_client_session *session, const struct wait *wait,
		 const struct omr_error *err)
{
	/* Another thread has ended the session, and its exit will end this thread too. */
	while (session->stage == OMR_STAGE_ENDED)
		pause();
	(wait->mode == OMR_OUTPUT_SIGNAL_SAFE ? omr_fatal_signal_safe : omr_fatal)(err);
}

/* Blocks if another thread has failed, since that thread must set the program's exit status. */
static void block_if_failing(void)
{
	while (omr_fatal_in_progress())
		pause();
}

/*
 * Returns true if the request has finished, or if the channel is closed and has no events left.
 * omr_events_handle() decides whether a closed channel is a failure.
 */
static bool is_synced(const struct omr_client_device *device, uint64_t request)
{
	return omr_session_last_finished(device) >= request ||
	       (device->framer.channel->state->closed && !omr_events_pending(device));
}

/* Waits for one device. Returns false if the deadline passed with a kernel unfinished. */
static bool sync_device(struct omr_client_device *device, const struct wait *wait, uint64_t *began)
{
	struct omr_client_session *session = device->session;
	uint64_t request = wait->goal(device);
	struct omr_error err;

	for (;;) {
		uint32_t seen = omr_shm_events(&session->link.shm);

		if (is_synced(device, request))
			return true;
		if (wait->has_deadline && omr_now() >= omr_thread.exit_deadline)
			return is_synced(device, omr_min(request, device->returned.with_outcome));
		if (!*began) {
			*began = omr_stats_begin_wait(&session->stats);
			omr_shm_wake_relay(&session->link.shm, true);
		}
		if (!omr_wait_sleep(session, wait->mode, seen, &err))
			fail(session, wait, &err);
	}
}

/* Waits for all open devices. Returns false if the deadline passed with a kernel unfinished. */
static bool sync_devices(struct omr_client_session *session, const struct wait *wait)
{
	int saved_errno = errno, cancel_state;
	struct omr_client_device *device;
	struct omr_error err;
	uint64_t began = 0;
	bool in_time = true;

	omr_thread.in_library = true;
	block_if_failing();
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	/* exit() comes here twice, and both waits share one deadline. */
	if (wait->has_deadline && !omr_thread.exit_deadline)
		omr_thread.exit_deadline = omr_now() + EXIT_TIMEOUT;
	for (uint64_t left = session->open_devices; (device = omr_session_next(session, &left));)
		in_time &= sync_device(device, wait, &began);
	if (began)
		omr_wait_end(session, &(struct omr_wait){began, wait->reason,
							 .is_avoidable = wait->is_avoidable});
	if (!omr_events_handle(session, wait->mode, &err))
		fail(session, wait, &err);
	block_if_failing();
	pthread_setcancelstate(cancel_state, NULL);
	omr_thread.in_library = false;
	errno = saved_errno;
	return in_time;
}

/* Returns the session, or NULL if it has ended or a signal handler has interrupted the library. */
static struct omr_client_session *session_to_sync(void)
{
	struct omr_client_session *session = omr_session_current();

	return session && session->stage != OMR_STAGE_ENDED && !omr_thread.in_library ? session
										      : NULL;
}

/* Returns session_to_sync(), or NULL in a child of vfork(), which sees its parent's session. */
static struct omr_client_session *own_session_to_sync(void)
{
	struct omr_client_session *session = session_to_sync();

	return session && session->process == getpid() ? session : NULL;
}

static bool is_behind(struct omr_client_session *session,
		      uint64_t (*goal)(const struct omr_client_device *))
{
	struct omr_client_device *device;

	for (uint64_t left = session->open_devices; (device = omr_session_next(session, &left));)
		if (omr_session_last_finished(device) < device->returned.any &&
		    omr_session_last_finished(device) < goal(device))
			return true;
	return false;
}

static uint64_t last_assumed(const struct omr_client_device *device)
{
	return omr_returned_assumed(&device->returned, omr_session_last_finished(device));
}

/* Returns true if libomp reads the clock for itself. If it comes first, omp_get_wtime() may be. */
static bool is_for_libomp(const struct omr_libomp *libomp, uintptr_t caller)
{
	return !libomp->comes_first && caller >= libomp->addresses.begin &&
	       caller < libomp->addresses.end;
}

void omr_sync_for_clock(const void *caller)
{
	struct omr_client_session *session = session_to_sync();
	struct wait wait = {last_assumed, OMR_REASON_CLOCK, .mode = OMR_OUTPUT_UNLESS_AWAITED};

	if (!session || !omr_wait_mode_heeds_clocks(session->settings.wait) ||
	    is_for_libomp(&session->libomp, (uintptr_t)caller) ||
	    (session->stage >= OMR_STAGE_CLOSING && !omr_thread.exiting))
		return;
	if (is_behind(session, last_assumed)) {
		wait.is_avoidable = omr_estimate_is_complete(session);
		if (!wait.is_avoidable || session->settings.wait == OMR_WAIT_CLOCK)
			sync_devices(session, &wait);
	}
	if (session->settings.wait == OMR_WAIT_ESTIMATE)
		omr_estimate_catch_up(session);
}

/* Waits for the work that this thread assumes finished, since its joiner may read a clock. */
static void sync_for_thread_exit(void *unused)
{
	struct omr_client_session *session = session_to_sync();

	(void)unused;
	if (session && omr_wait_mode_heeds_clocks(session->settings.wait) &&
	    session->stage == OMR_STAGE_RUNNING)
		sync_devices(session, &(struct wait){last_assumed, OMR_REASON_EXIT,
						     .mode = OMR_OUTPUT_STDIO});
}

static pthread_key_t thread_exit_key;

static void make_thread_exit_key(void)
{
	pthread_key_create(&thread_exit_key, sync_for_thread_exit);
}

void omr_sync_watch_thread(void)
{
	static pthread_once_t made = PTHREAD_ONCE_INIT;

	if (omr_thread.offloads)
		return;
	omr_thread.offloads = true;
	pthread_once(&made, make_thread_exit_key);
	pthread_setspecific(thread_exit_key, &omr_thread);
}

static void for_each_open_device(void (*action)(struct omr_returned *))
{
	struct omr_client_session *session = omr_session_current();
	struct omr_client_device *device;

	if (!session)
		return;
	for (uint64_t left = session->open_devices; (device = omr_session_next(session, &left));)
		action(&device->returned);
}

void omr_sync_before_join(void)
{
	if (omr_thread.offloads && !omr_thread.has_joined)
		for_each_open_device(omr_returned_before_join);
	omr_thread.has_joined = true;
}

void omr_sync_after_join(void)
{
	for_each_open_device(omr_returned_after_join);
}

static uint64_t last_started_outcome(const struct omr_client_device *device)
{
	return omr_min(omr_returned_started(&device->returned, omr_session_last_finished(device)),
		       device->returned.with_outcome);
}

static uint64_t last_returned(const struct omr_client_device *device)
{
	return device->returned.any;
}

void omr_sync_for_child(void)
{
	struct omr_client_session *session = own_session_to_sync();

	if (session && is_behind(session, last_assumed))
		sync_devices(session, &(struct wait){last_assumed, OMR_REASON_EXIT,
						     .mode = OMR_OUTPUT_UNLESS_AWAITED});
}

/* Waits before an exit. Returns true if every kernel that had returned has finished. */
static bool sync_before_exit(struct omr_client_session *session, enum omr_exit_kind kind)
{
	struct wait wait = {last_started_outcome, OMR_REASON_EXIT,
			    .mode = kind == OMR_EXIT_NORMAL ? OMR_OUTPUT_STDIO
							    : OMR_OUTPUT_SIGNAL_SAFE};

	if (kind != OMR_EXIT_QUICK)
		sync_devices(session, &wait);
	wait.goal = last_returned;
	wait.has_deadline = true;
	return sync_devices(session, &wait);
}

bool omr_sync_for_unloading(void)
{
	struct omr_client_session *session = own_session_to_sync();

	return session && sync_before_exit(session, OMR_EXIT_NORMAL);
}

void omr_sync_for_exit(enum omr_exit_kind kind)
{
	struct omr_client_session *session = own_session_to_sync();

	if (!session)
		return;
	if (!sync_before_exit(session, kind))
		omr_print_notice("the program is ending with kernels unfinished, so any "
				 "failure of theirs goes unreported");
	/* Send no goodbye, as exec may fail. If it succeeds, the link notices and sends one. */
	if (kind == OMR_EXIT_EXEC) {
		omr_thread.exit_deadline = 0;
		return;
	}
	omr_thread.in_library = omr_thread.exiting = true;
	omr_session_set_stage(session, OMR_STAGE_ENDED);
	omr_debugger_detach();
	omr_link_finish(&session->link);
	omr_stats_close(&session->stats);
	omr_stats_print_hint(&session->stats);
	omr_thread.in_library = false;
}
