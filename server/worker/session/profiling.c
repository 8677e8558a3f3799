#include "server/worker/session/profiling.h"

#include "server/worker/session/events.h"
#include "server/worker/session/worker.h"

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
	Omr__Timing timing = timing_of(OMR__TIMING__KIND__UPLOAD, request->id, profiling->ready);

	timing.duration = omr_profiling_now(profiling) - profiling->ready;
	if (profiling->origin && request->upload_size)
		omr_events_send_timing(&timing);
}

void omr_profiling_send_download(const struct omr_profiling *profiling, const Omr__Request *request)
{
	Omr__Timing timing =
		timing_of(OMR__TIMING__KIND__DOWNLOAD, request->id, omr_profiling_now(profiling));

	if (profiling->origin)
		omr_events_send_timing(&timing);
}

/* A device reports how long kernels took but not when, so each gets its earliest possible start. */
void omr_profiling_send_kernels(struct omr_profiling *profiling,
				const struct omr_pending_launch *launches, size_t count,
				uint64_t total_time)
{
	Omr__Timing timing;

	if (!profiling->origin)
		return;
	timing = timing_of(OMR__TIMING__KIND__KERNELS, launches[0].request,
			   omr_max(launches[0].launched_at, profiling->device_free));
	timing.duration = total_time - profiling->kernel_time;
	timing.launches = count;
	timing.teams = launches[0].size.teams;
	timing.threads = launches[0].size.threads;
	timing.last_request = launches[count - 1].request;
	profiling->kernel_time = total_time;
	profiling->device_free =
		omr_min(timing.begin + timing.duration, omr_profiling_now(profiling));
	omr_events_send_timing(&timing);
}
