#include "client/runtime/deferral/returned.h"

#include <unistd.h>

#include "core/util/array.h"

_Thread_local struct omr_thread omr_thread;

static void raise_to(_Atomic uint64_t *mark, uint64_t request)
{
	uint64_t old = *mark;

	while (old < request && !atomic_compare_exchange_weak(mark, &old, request))
		continue;
}

/* Calls libomp. Returns 0 once exit() has begun, since a call after its shutdown would crash. */
static int ask_libomp(struct omr_libomp *libomp, int (*query)(void))
{
	bool was_in_library = omr_thread.in_library;
	int answer = 0;

	omr_thread.in_library = true;
	libomp->callers++;
	if (query && !libomp->stopping)
		answer = query();
	libomp->callers--;
	omr_thread.in_library = was_in_library;
	return answer;
}

void omr_returned_infer_joins(struct omr_libomp *libomp)
{
	/* A thread that offloads is not asked about: at its end, libomp has freed it already. */
	if (!libomp->comes_first || !libomp->task_id || omr_thread.has_joined ||
	    omr_thread.offloads)
		return;
	libomp->callers++;
	omr_thread.has_joined = !libomp->stopping && libomp->task_id();
	libomp->callers--;
}

static bool is_libomp_worker(struct omr_libomp *libomp)
{
	if (!omr_thread.is_worker)
		omr_thread.is_worker = ask_libomp(libomp, libomp->thread_number) > 0;
	return omr_thread.is_worker;
}

static bool is_in_team(struct omr_libomp *libomp)
{
	return omr_thread.has_joined || is_libomp_worker(libomp);
}

void omr_returned_early(struct omr_returned *returned, uint64_t request,
			enum omr_request_effect effect, bool nowait)
{
	raise_to(&returned->any, request);
	if (effect == OMR_EFFECT_NONE)
		return;
	if (effect == OMR_EFFECT_OUTCOME)
		raise_to(&returned->with_outcome, request);
	raise_to(nowait ? &returned->with_nowait : &returned->assumed, request);
	/* The barrier at the end of a parallel region, or of a task, is one that we cannot see. */
	if (!nowait && is_in_team(returned->libomp))
		raise_to(&returned->assumed_by_team, request);
}

void omr_returned_before_join(struct omr_returned *returned)
{
	raise_to(&returned->assumed_by_team, returned->assumed);
}

void omr_returned_after_join(struct omr_returned *returned)
{
	raise_to(&returned->assumed, returned->with_nowait);
	raise_to(&returned->assumed_by_team, returned->with_nowait);
	omr_thread.joined[returned->device] = returned->assumed_by_team;
}

/*
 * Returns true if the thread may be running a task. It asks libomp only about libomp's threads and
 * the main one: libomp would register any other, which is unsafe in a signal handler.
 */
static bool may_be_in_task(struct omr_libomp *libomp)
{
	return libomp->thread_number && (is_in_team(libomp) || gettid() == libomp->main_thread) &&
	       (!libomp->in_explicit_task || ask_libomp(libomp, libomp->in_explicit_task));
}

uint64_t omr_returned_assumed(const struct omr_returned *returned, uint64_t finished)
{
	uint64_t assumed = omr_thread.joined[returned->device];
	uint64_t by_task = omr_max(returned->with_nowait, returned->assumed_by_team);

	omr_returned_infer_joins(returned->libomp);
	if (returned->libomp->comes_first && (omr_thread.has_joined || omr_thread.offloads))
		return omr_max(returned->assumed, returned->with_nowait);
	if (returned->libomp->comes_first)
		return 0;
	if (omr_thread.offloads)
		assumed = returned->assumed;
	else if (is_libomp_worker(returned->libomp))
		assumed = returned->assumed_by_team;
	/* A task may depend on a nowait region, or on another thread's task. */
	if (by_task > omr_max(assumed, finished) && may_be_in_task(returned->libomp))
		assumed = by_task;
	return assumed;
}

uint64_t omr_returned_started(const struct omr_returned *returned, uint64_t finished)
{
	uint64_t assumed = omr_returned_assumed(returned, finished);

	/* libomp runs nowait regions on its own threads, so who started one is not known. */
	if (omr_thread.offloads || is_in_team(returned->libomp) ||
	    gettid() == returned->libomp->main_thread)
		return omr_max(assumed, returned->with_nowait);
	return assumed;
}
