#include "server/worker/session/profiling.h"

#include "core/util/array.h"
#include "server/worker/session/events.h"

void omr_profiling_open(struct omr_profiling *timings, const Omr__Open *open)
{
	*timings = (struct omr_profiling){.origin = open->timed ? omr_now() : 0};
}

void omr_profiling_mark_ready(struct omr_profiling *timings)
{
	timings->ready = omr_profiling_now(timings);
}

static Omr__Timing timing_of(Omr__Timing__Kind kind, uint64_t request, uint64_t begin)
{
	Omr__Timing timing = OMR__TIMING__INIT;

	timing.kind = kind;
	timing.request = request;
	timing.begin = begin;
	return timing;
}

void omr_profiling_send_upload(const struct omr_profiling *timings, const Omr__Request *request)
{
	Omr__Timing timing;

	if (!timings->origin || request->upload_size == 0)
		return;
	timing = timing_of(OMR__TIMING__KIND__UPLOAD, request->id, timings->ready);
	timing.duration = omr_profiling_now(timings) - timings->ready;
	omr_events_send_timing(&timing);
}

void omr_profiling_send_download(const struct omr_profiling *timings, const Omr__Request *request)
{
	Omr__Timing timing;

	if (!timings->origin)
		return;
	timing = timing_of(OMR__TIMING__KIND__DOWNLOAD, request->id, omr_profiling_now(timings));
	omr_events_send_timing(&timing);
}

/* A device says how long kernels took but not when, so they are put as early as they can be. */
void omr_profiling_send_kernels(struct omr_profiling *timings,
				const struct omr_finished_launches *launches)
{
	Omr__Timing timing;

	if (!timings->origin)
		return;
	timing = timing_of(OMR__TIMING__KIND__KERNELS, launches->first_request,
			   omr_max(launches->launched_at, timings->device_free));
	timing.duration = launches->total_time - timings->kernels_took;
	timing.launches = launches->count;
	timing.last_request = launches->last_request;
	timings->kernels_took = launches->total_time;
	timings->device_free = omr_min(timing.begin + timing.duration, omr_profiling_now(timings));
	omr_events_send_timing(&timing);
}
