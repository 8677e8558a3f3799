#include "server/worker/session/profiling.h"

#include "core/util/array.h"
#include "server/worker/session/events.h"

void omr_profiling_open(struct omr_profiling *profiling, const Omr__Open *open)
{
	*profiling = (struct omr_profiling){.origin = open->timed ? omr_now() : 0};
}

void omr_profiling_mark_ready(struct omr_profiling *profiling)
{
	profiling->ready = omr_profiling_now(profiling);
}

static Omr__Timing timing_of(Omr__Timing__Kind kind, uint64_t request, uint64_t begin)
{
	Omr__Timing timing = OMR__TIMING__INIT;

	timing.kind = kind;
	timing.request = request;
	timing.begin = begin;
	return timing;
}

void omr_profiling_send_upload(const struct omr_profiling *profiling, const Omr__Request *request)
{
	Omr__Timing timing;

	if (!profiling->origin || request->upload_size == 0)
		return;
	timing = timing_of(OMR__TIMING__KIND__UPLOAD, request->id, profiling->ready);
	timing.duration = omr_profiling_now(profiling) - profiling->ready;
	omr_events_send_timing(&timing);
}

void omr_profiling_send_download(const struct omr_profiling *profiling, const Omr__Request *request)
{
	Omr__Timing timing;

	if (!profiling->origin)
		return;
	timing = timing_of(OMR__TIMING__KIND__DOWNLOAD, request->id, omr_profiling_now(profiling));
	omr_events_send_timing(&timing);
}

/* A device reports how long kernels took but not when, so each gets its earliest possible start. */
void omr_profiling_send_kernels(struct omr_profiling *profiling,
				const struct omr_finished_launches *launches)
{
	Omr__Timing timing;

	if (!profiling->origin)
		return;
	timing = timing_of(OMR__TIMING__KIND__KERNELS, launches->first_request,
			   omr_max(launches->launched_at, profiling->device_free));
	timing.duration = launches->total_time - profiling->kernel_time;
	timing.launches = launches->count;
	timing.last_request = launches->last_request;
	profiling->kernel_time = launches->total_time;
	profiling->device_free =
		omr_min(timing.begin + timing.duration, omr_profiling_now(profiling));
	omr_events_send_timing(&timing);
}
