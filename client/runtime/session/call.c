#include "client/runtime/session/call.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "client/runtime/abi/abi.h"
#include "client/runtime/abi/dynamic_loader.h"
#include "client/runtime/debug/call_site.h"
#include "client/runtime/session/events.h"
#include "core/util/source_location.h"

static bool is_routine(const char *location)
{
	const char *rest = location && location[1] != '[' ? strchr(location + 1, ';') : NULL;

	return rest && strcmp(rest, ";;;;;") == 0;
}

void omr_call_begin(struct omr_call *call, const char *location)
{
	call->location = call->place = location;
	call->caller = omr_loader_is_own_address(omr_thread.caller) ? NULL : omr_thread.caller;
	omr_thread.caller = NULL;
	call->nowait = false;
	call->session = NULL;
	call->began = 0;
	call->saved_errno = errno;
	if (omr_thread.in_library) {
		omr_error_set(
			&call->err, OMR_ERR_UNSUPPORTED,
			"the program offloaded from a signal handler, or from an exit handler "
			"that one ran, in the middle of another construct");
		omr_fatal_signal_safe(&call->err);
	}
	omr_thread.in_library = true;
	/* A thread that was cancelled with a request queued would block all the others. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &call->cancel_state);
	if (call->caller && is_routine(location))
		call->place = omr_call_site_locate(NULL, call->caller);
	if (!omr_offload_is_disabled() &&
	    (!omr_session_get(call->place, &call->session, &call->err) ||
	     !omr_events_handle(call->session, OMR_OUTPUT_STDIO, &call->err)))
		omr_call_end(call, false);
	if (call->session)
		call->began = omr_stats_begin_call(&call->session->stats);
}

/* Returns true if another thread is closing the session; its exit will end this thread too. */
static bool other_thread_is_exiting(const struct omr_call *call)
{
	return call->session && call->session->stage >= OMR_STAGE_CLOSING && !omr_thread.exiting;
}

void omr_call_end(struct omr_call *call, bool ok)
{
	struct omr_error *err = &call->err;

	if (call->session)
		omr_stats_end_call(&call->session->stats, call->began, call->place);
	if (ok) {
		pthread_setcancelstate(call->cancel_state, NULL);
		omr_thread.in_library = false;
		errno = call->saved_errno;
		return;
	}
	while (other_thread_is_exiting(call))
		pause();
	/* A device's failure may be that of any earlier construct, and has its own location. */
	if (!err->where[0] && !err->from_device)
		snprintf(err->where, sizeof(err->where), "%s",
			 omr_source_location(call->location).text);
	omr_fatal(err);
}

struct omr_client_device *omr_call_routine_device(struct omr_call *call, int64_t number)
{
	uint32_t count = call->session ? call->session->device_count : 0;

	if (number >= 0 && number < count)
		return &call->session->devices[number];
	if (number != count && number != -1) {
		omr_error_set(
			&call->err, OMR_ERR_INVALID,
			"there is no device %" PRId64 ": the program has %u, numbered from 0. "
			"Check the device clause and OMP_DEFAULT_DEVICE; `omp-remote devices` "
			"lists what the servers offer.",
			number, count);
		omr_call_end(call, false);
	}
	return NULL;
}

static int64_t default_device(struct omr_client_session *session)
{
	if (!session->libomp.default_device)
		return (int64_t)session->settings.default_device;
	session->libomp.callers++;
	/* Another thread's exit() is about to shut libomp down, and a later call would crash. */
	if (session->stage == OMR_STAGE_RUNNING || omr_thread.exiting ||
	    !omr_thread.knows_default_device)
		omr_thread.default_device = session->libomp.default_device();
	session->libomp.callers--;
	omr_thread.knows_default_device = true;
	return omr_thread.default_device;
}

struct omr_client_device *omr_call_begin_directive(struct omr_call *call, const char *location,
						   int64_t number, bool nowait)
{
	omr_call_begin(call, location);
	call->nowait = nowait;
	if (!call->session)
		return NULL;
	if (number == OMR_ABI_DEFAULT_DEVICE)
		number = default_device(call->session);
	return omr_call_routine_device(call, number);
}

struct omr_client_device *omr_call_begin_routine(struct omr_call *call, const char *routine,
						 int64_t number)
{
	omr_call_begin(call, routine);
	return omr_call_routine_device(call, number);
}
