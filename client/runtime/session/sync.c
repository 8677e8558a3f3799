#include "client/runtime/session/sync.h"

#include <errno.h>
#include <unistd.h>

#include "client/runtime/api/call.h"
#include "core/os/stderr.h"
#include "core/util/array.h"

/* How long an exit waits for work that it does not depend on. */
#define PATIENCE (2 * OMR_SECOND)

/* One wait, for every open device. */
struct wait {
	/* Gives the last request to wait for. */
	uint64_t (*goal)(const struct omr_client_device *device);
	enum omr_wait_reason reason;
	enum omr_output_mode manner;
	bool bounded; /* by the thread's patience */
};

static void die(const struct omr_client_session *session, const struct wait *wait,
		const struct omr_error *err)
{
	/* Another thread has ended the session on its way out, and will take this one with it. */
	while (session->stage == OMR_STAGE_ENDED)
		pause();
	(wait->manner == OMR_OUTPUT_SIGNAL_SAFE ? omr_fatal_signal_safe : omr_fatal)(err);
}

/* If another thread has met a failure, its exit status must be the program's. */
static void yield_to_failure(void)
{
	while (omr_fatal_in_progress())
		pause();
}

/* A closed channel is no failure here: taking the notes decides whether it is one. */
static bool is_settled(const struct omr_client_device *device, uint64_t request)
{
	return omr_session_last_finished(device) >= request ||
	       (device->port.channel->state->closed && !omr_events_pending(device));
}

/* Returns false if the time ran out on a kernel. */
static bool await_device(struct omr_client_device *device, const struct wait *wait, uint64_t *began)
{
	struct omr_client_session *session = device->session;
	uint64_t request = wait->goal(device);
	struct omr_error err;

	for (;;) {
		uint32_t seen = omr_shm_events(&session->link.shm);

		if (is_settled(device, request))
			return true;
		if (wait->bounded && omr_now() >= omr_thread.patient_until)
			return is_settled(device, omr_min(request, device->returned.with_outcome));
		if (!*began) {
			*began = omr_wait_begin(session);
			omr_shm_wake_relay(&session->link.shm, true);
		}
		if (!omr_wait_sleep(session, wait->manner, seen, &err))
			die(session, wait, &err);
	}
}

/* Returns as await_device() does. */
static bool settle(struct omr_client_session *session, const struct wait *wait)
{
	int saved_errno = errno, cancel_state;
	struct omr_client_device *device;
	struct omr_error err;
	uint64_t began = 0;
	bool in_time = true;

	omr_thread.inside = true;
	yield_to_failure();
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	/* exit() comes here twice, and is patient only once. */
	if (wait->bounded && !omr_thread.patient_until)
		omr_thread.patient_until = omr_now() + PATIENCE;
	for (uint64_t left = session->open_devices;
	     (device = omr_session_next_device(session, &left));)
		in_time &= await_device(device, wait, &began);
	if (began)
		omr_wait_end(session, began, wait->reason, NULL);
	if (!omr_events_handle(session, wait->manner, &err))
		die(session, wait, &err);
	yield_to_failure();
	pthread_setcancelstate(cancel_state, NULL);
	omr_thread.inside = false;
	errno = saved_errno;
	return in_time;
}

/* Returns NULL in a signal handler that has interrupted the library, which cannot wait. */
static struct omr_client_session *session_to_settle(void)
{
	struct omr_client_session *session = omr_session_current();

	return session && session->stage != OMR_STAGE_ENDED && !omr_thread.inside ? session : NULL;
}

/* The same, and NULL in a child of vfork(), which sees its parent's session. */
static struct omr_client_session *own_session_to_settle(void)
{
	struct omr_client_session *session = session_to_settle();

	return session && session->process == getpid() ? session : NULL;
}

static bool is_behind(struct omr_client_session *session,
		      uint64_t (*goal)(const struct omr_client_device *))
{
	struct omr_client_device *device;

	for (uint64_t left = session->open_devices;
	     (device = omr_session_next_device(session, &left));)
		if (omr_session_last_finished(device) < device->returned.any &&
		    omr_session_last_finished(device) < goal(device))
			return true;
	return false;
}

void omr_sync_for_clock(const void *caller)
{
	struct omr_client_session *session = session_to_settle();
	uintptr_t address = (uintptr_t)caller;

	/* libomp reads clocks for its own reasons. */
	if (!session || session->settings.wait != OMR_WAIT_CLOCK ||
	    (address >= session->libomp.begin && address < session->libomp.end) ||
	    (session->stage >= OMR_STAGE_CLOSING && !omr_thread.exiting))
		return;
	if (is_behind(session, omr_returned_assumed))
		settle(session, &(struct wait){omr_returned_assumed, OMR_REASON_CLOCK,
					       .manner = OMR_OUTPUT_UNLESS_AWAITED});
}

void omr_sync_for_thread_exit(void)
{
	struct omr_client_session *session = session_to_settle();

	if (session && session->settings.wait == OMR_WAIT_CLOCK &&
	    session->stage == OMR_STAGE_RUNNING)
		settle(session, &(struct wait){omr_returned_assumed, OMR_REASON_EXIT,
					       .manner = OMR_OUTPUT_STDIO});
}

static uint64_t started_outcome(const struct omr_client_device *device)
{
	return omr_min(omr_returned_started(device), device->returned.with_outcome);
}

static uint64_t anything(const struct omr_client_device *device)
{
	return device->returned.any;
}

void omr_sync_for_child(void)
{
	struct omr_client_session *session = own_session_to_settle();

	if (session && is_behind(session, omr_returned_assumed))
		settle(session, &(struct wait){omr_returned_assumed, OMR_REASON_EXIT,
					       .manner = OMR_OUTPUT_UNLESS_AWAITED});
}

/* Returns whether every kernel that had returned has finished. */
static bool settle_all(struct omr_client_session *session, enum omr_exit_kind exit)
{
	struct wait wait = {started_outcome, OMR_REASON_EXIT,
			    .manner = exit == OMR_EXIT_NORMAL ? OMR_OUTPUT_STDIO
							      : OMR_OUTPUT_SIGNAL_SAFE};

	if (exit != OMR_EXIT_QUICK)
		settle(session, &wait);
	wait.goal = anything;
	wait.bounded = true;
	return settle(session, &wait);
}

bool omr_sync_for_unloading(void)
{
	struct omr_client_session *session = own_session_to_settle();

	return session && settle_all(session, OMR_EXIT_NORMAL);
}

void omr_sync_for_exit(enum omr_exit_kind exit)
{
	struct omr_client_session *session = own_session_to_settle();

	if (!session)
		return;
	if (!settle_all(session, exit))
		omr_print_stderr("omp-remote: ",
				 "the program is ending with kernels unfinished, so any "
				 "failure of theirs goes unreported");
	/* No goodbye, since exec may fail. If it does not, it closes the shm and the link says it.
	 */
	if (exit == OMR_EXIT_EXEC) {
		omr_thread.patient_until = 0;
		return;
	}
	omr_thread.inside = omr_thread.exiting = true;
	session->stage = OMR_STAGE_ENDED;
	omr_link_finish(&session->link);
	omr_reporter_close(session);
	omr_wait_stats_print_hint(session);
	omr_thread.inside = false;
}
