#include "client/runtime/settle.h"

#include <errno.h>
#include <unistd.h>

#include "client/runtime/call.h"
#include "core/array.h"

static void raise_to(_Atomic uint64_t *mark, uint64_t request)
{
	uint64_t old = *mark;

	while (old < request && !atomic_compare_exchange_weak(mark, &old, request))
		continue;
}

void omr_believe(struct omr_device *device, uint64_t request, bool nowait)
{
	raise_to(nowait ? &device->deferred : &device->believed_finished, request);
}

void omr_believe_nowait_finished(void)
{
	struct omr_session *session = omr_session_current();
	struct omr_device *device;

	if (!session)
		return;
	for (uint64_t left = session->open_devices; (device = omr_session_next(session, &left));)
		raise_to(&device->believed_finished, device->deferred);
}

static bool has_finished(const struct omr_device *device, uint64_t request)
{
	return device->port.channel->state->finished >= request;
}

static bool is_caught_up(struct omr_session *session)
{
	struct omr_device *device;

	for (uint64_t left = session->open_devices; (device = omr_session_next(session, &left));)
		if (!has_finished(device, device->believed_finished))
			return false;
	return true;
}

/* Our own libraries, and threads such as a profiler's, read clocks for their own reasons. */
static bool is_timing_the_program(const struct omr_session *session, const void *caller)
{
	uintptr_t address = (uintptr_t)caller;

	if (address >= session->libomp.begin && address < session->libomp.end)
		return false;
	return omr_thread.known || (session->thread_number && session->thread_number() > 0);
}

/* Only the notes that a kernel was not expected to make can fill the ring with nobody reading. */
static bool is_stuck(struct omr_device *device)
{
	const struct omr_channel *channel = device->port.channel;
	bool obstructed = omr_notes_take_timings(device);

	return channel->state->closed || (obstructed && channel->in.state->starved &&
					  device->replies_taken == device->replies_owed);
}

static void await_believed(struct omr_session *session)
{
	struct omr_device *device;

	omr_pipe_nudge_relay(&session->link.pipe, true);
	for (uint64_t left = session->open_devices; (device = omr_session_next(session, &left));) {
		uint64_t request = device->believed_finished;

		for (;;) {
			uint32_t seen = omr_pipe_events(&session->link.pipe);

			if (has_finished(device, request) || is_stuck(device) ||
			    !omr_sleep(session, seen))
				break;
		}
	}
}

void omr_settle_for_clock(const void *caller)
{
	struct omr_session *session = omr_session_current();
	int saved_errno;

	if (!session || session->settings.wait != OMR_WAIT_CLOCK || omr_thread.inside ||
	    is_caught_up(session))
		return;
	saved_errno = errno;
	omr_thread.inside = true;
	if (session->stage != OMR_ENDED && is_timing_the_program(session, caller)) {
		uint64_t start = omr_wait_begins(session);

		await_believed(session);
		omr_wait_ends(session, start, OMR_FOR_CLOCK, NULL);
	}
	omr_thread.inside = false;
	errno = saved_errno;
}

/* Not for what another thread is still waiting for: this exit may be a watchdog's. */
static bool await_returned(struct omr_session *session, enum omr_manner manner,
			   struct omr_error *err)
{
	struct omr_device *device;
	uint64_t start = 0;

	omr_pipe_nudge_relay(&session->link.pipe, true);
	for (uint64_t left = session->open_devices; (device = omr_session_next(session, &left));)
		for (uint64_t request = omr_max(device->believed_finished, device->deferred);;) {
			uint32_t seen = omr_pipe_events(&session->link.pipe);

			if (has_finished(device, request))
				break;
			if (!start)
				start = omr_wait_begins(session);
			if (!omr_notes_pause(session, manner, seen, err))
				return false;
		}
	if (start)
		omr_wait_ends(session, start, OMR_FOR_EXIT, NULL);
	return omr_notes_take(session, manner, err);
}

void omr_settle_for_exit(enum omr_manner manner, bool say_goodbye)
{
	struct omr_session *session = omr_session_current();
	int saved_errno = errno;
	struct omr_error err;

	/* A child of vfork() sees its parent's session. An interrupting handler cannot wait. */
	if (!session || session->process != getpid() || session->stage == OMR_ENDED ||
	    omr_thread.inside || omr_is_dying())
		return;
	omr_thread.inside = true;
	if (!await_returned(session, manner, &err))
		(manner == OMR_HASTILY ? omr_die_hastily : omr_die)(&err);
	/* Another thread has met the failure, and its exit status must be the program's. */
	while (omr_is_dying())
		pause();
	if (say_goodbye) {
		omr_thread.exiting = true;
		session->stage = OMR_ENDED;
		omr_link_finish(&session->link);
		omr_recorder_close(session);
		omr_waits_hint(session);
	}
	omr_thread.inside = false;
	errno = saved_errno;
}
