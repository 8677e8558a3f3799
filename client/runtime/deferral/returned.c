#include "client/runtime/deferral/returned.h"

#include <unistd.h>

#include "client/runtime/api/call.h"
#include "client/runtime/session/sync.h"

static pthread_key_t thread_exit_key;

static void raise_to(_Atomic uint64_t *mark, uint64_t request)
{
	uint64_t old = *mark;

	while (old < request && !atomic_compare_exchange_weak(mark, &old, request))
		continue;
}

static void end_thread(void *unused)
{
	(void)unused;
	omr_sync_for_thread_exit();
}

static void make_ending_key(void)
{
	pthread_key_create(&thread_exit_key, end_thread);
}

void omr_sync_watch_thread(void)
{
	static pthread_once_t made = PTHREAD_ONCE_INIT;

	if (omr_thread.offloads)
		return;
	omr_thread.offloads = true;
	pthread_once(&made, make_ending_key);
	pthread_setspecific(thread_exit_key, &omr_thread);
}

/* Gives 0 once exit() has begun, since libomp may then be shut down, and a call would crash. */
static int ask_libomp(struct omr_client_session *session, int (*query)(void))
{
	bool was_inside = omr_thread.in_library;
	int answer = 0;

	omr_thread.in_library = true;
	session->asking_libomp++;
	if (query && session->stage == OMR_STAGE_RUNNING)
		answer = query();
	session->asking_libomp--;
	omr_thread.in_library = was_inside;
	return answer;
}

static bool is_libomp_worker(struct omr_client_session *session)
{
	if (!omr_thread.is_worker)
		omr_thread.is_worker = ask_libomp(session, session->thread_number) > 0;
	return omr_thread.is_worker;
}

void omr_returned_early(struct omr_client_device *device, uint64_t request,
			enum omr_request_effect effect, bool nowait)
{
	struct omr_returned *returned = &device->returned;

	raise_to(&returned->any, request);
	if (effect == OMR_EFFECT_NONE)
		return;
	if (effect == OMR_EFFECT_OUTCOME)
		raise_to(&returned->with_outcome, request);
	raise_to(nowait ? &returned->with_nowait : &returned->assumed, request);
	/* The barrier at the end of a parallel region, or of a task, is one that we cannot see. */
	if (!nowait && (omr_thread.has_joined || is_libomp_worker(device->session)))
		raise_to(&returned->assumed_by_team, request);
}

void omr_returned_before_join(void)
{
	struct omr_client_session *session = omr_session_current();
	struct omr_client_device *device;

	if (session && omr_thread.offloads && !omr_thread.has_joined)
		for (uint64_t left = session->open_devices;
		     (device = omr_session_next(session, &left));)
			raise_to(&device->returned.assumed_by_team, device->returned.assumed);
	omr_thread.has_joined = true;
}

void omr_returned_after_join(void)
{
	struct omr_client_session *session = omr_session_current();
	struct omr_client_device *device;

	if (!session)
		return;
	for (uint64_t left = session->open_devices; (device = omr_session_next(session, &left));) {
		raise_to(&device->returned.assumed, device->returned.with_nowait);
		raise_to(&device->returned.assumed_by_team, device->returned.with_nowait);
		omr_thread.joined[device->number] = device->returned.assumed_by_team;
	}
}

static bool is_in_team(struct omr_client_session *session)
{
	return omr_thread.has_joined || is_libomp_worker(session);
}

/* Asking libomp would make any other thread one of its own, which a signal handler must not. */
static bool may_be_in_task(struct omr_client_session *session)
{
	return session->thread_number && (is_in_team(session) || gettid() == session->process) &&
	       (!session->in_explicit_task || ask_libomp(session, session->in_explicit_task));
}

uint64_t omr_returned_assumed(const struct omr_client_device *device)
{
	const struct omr_returned *returned = &device->returned;
	uint64_t assumed = omr_thread.joined[device->number];
	uint64_t by_task = omr_max(returned->with_nowait, returned->assumed_by_team);

	if (omr_thread.offloads)
		assumed = returned->assumed;
	else if (is_libomp_worker(device->session))
		assumed = returned->assumed_by_team;
	/* A task may depend on a nowait region, or on another thread's task. */
	if (by_task > omr_max(assumed, omr_session_last_finished(device)) &&
	    may_be_in_task(device->session))
		assumed = by_task;
	return assumed;
}

uint64_t omr_returned_started(const struct omr_client_device *device)
{
	uint64_t assumed = omr_returned_assumed(device);

	/* libomp runs nowait regions on its own threads, so who started one is not known. */
	if (omr_thread.offloads || is_in_team(device->session) ||
	    gettid() == device->session->process)
		return omr_max(assumed, device->returned.with_nowait);
	return assumed;
}
