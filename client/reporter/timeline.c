#include "client/reporter/timeline.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/util/array.h"

struct omr_pending_request {
	STAILQ_ENTRY(omr_pending_request) link;
	struct omr_request_info request; /* has_kernel and download are cleared as they finish */
	uint64_t sent_at, download_began;
	struct omr_short_string location, kernel;
};

static const struct omr_short_string unknown = {""};

void omr_timeline_init(struct omr_timeline *timeline, const struct omr_report_event *event,
		       struct omr_trace *trace, struct omr_kernel_table *kernels)
{
	*timeline = (struct omr_timeline){event->device, event->name, .trace = trace,
					  .kernels = kernels, .offset = OMR_CLOCK_OFFSET_UNKNOWN};
	STAILQ_INIT(&timeline->requests);
}

bool omr_timeline_add_request(struct omr_timeline *timeline, const struct omr_report_event *event,
			      struct omr_error *err)
{
	const struct omr_request_info *request = &event->request;
	struct omr_pending_request *pending = malloc(sizeof(*pending));
	struct omr_timeline_stats *stats = &timeline->stats;

	if (!pending)
		return omr_fail_memory(err);
	*pending = (struct omr_pending_request){.request = *request,
						.sent_at = event->time,
						.download_began = event->time,
						.location = event->location,
						.kernel = event->name};
	STAILQ_INSERT_TAIL(&timeline->requests, pending, link);
	*(request->is_image ? &stats->images : &stats->mapped_to) += request->upload;
	stats->mapped_from += request->download;
	return true;
}

/* Drops finished earlier requests and finds `id`. Returns NULL for untimed ones, like an unload. */
static struct omr_pending_request *find(struct omr_timeline *timeline, uint64_t id)
{
	struct omr_pending_request *pending;

	while ((pending = STAILQ_FIRST(&timeline->requests)) && pending->request.id < id &&
	       !pending->request.has_kernel && !pending->request.download) {
		STAILQ_REMOVE_HEAD(&timeline->requests, link);
		free(pending);
	}
	while (pending && pending->request.id < id)
		pending = STAILQ_NEXT(pending, link);
	return pending && pending->request.id == id ? pending : NULL;
}

static uint64_t convert(const struct omr_timeline *timeline, uint64_t time)
{
	return omr_clock_offset_convert(&timeline->offset, timeline->round_trip, time);
}

static void draw(struct omr_timeline *timeline, enum omr_track track, const struct omr_slice *slice)
{
	timeline->stats.time[track] += slice->end - slice->begin;
	timeline->drawn_until[track] = slice->end;
	omr_trace_draw(timeline->trace, timeline->device, track, slice);
}

/* Draws a transfer after the previous one, so that time that they share counts once. */
static void draw_transfer(struct omr_timeline *timeline, enum omr_track track,
			  const struct omr_pending_request *pending, uint64_t begin, uint64_t end)
{
	static const struct omr_short_string image = {"device code"};
	const struct omr_request_info *request = &pending->request;
	struct omr_slice slice = {
		.begin = omr_max(omr_max(begin, pending->sent_at), timeline->drawn_until[track]),
		.amount = track == OMR_TRACK_UP ? request->upload : request->download,
		.name = request->is_image ? &image : &unknown,
		.location = &pending->location,
	};

	slice.end = omr_max(slice.begin, end);
	draw(timeline, track, &slice);
}

static void draw_kernels(struct omr_timeline *timeline, const Omr__Timing *timing,
			 struct omr_pending_request *first)
{
	struct omr_short_string name = first ? first->kernel : unknown;
	struct omr_slice slice = {
		.begin = omr_max(convert(timeline, timing->begin),
				 timeline->drawn_until[OMR_TRACK_KERNELS]),
		.amount = timing->launches,
		.name = &name,
		.location = first ? &first->location : &unknown,
	};

	if (timing->launches > 1)
		snprintf(name.text, sizeof(name.text), "%" PRIu64 " kernels", timing->launches);
	slice.end = slice.begin + timing->duration;
	draw(timeline, OMR_TRACK_KERNELS, &slice);
	timeline->stats.launches += timing->launches;
}

/* Marks the kernels as finished. Those that were timed together get equal shares in the table. */
static bool finish_kernels(struct omr_timeline *timeline, const Omr__Timing *timing,
			   struct omr_error *err)
{
	for (struct omr_pending_request *pending = STAILQ_FIRST(&timeline->requests);
	     pending && pending->request.id <= timing->last_request;
	     pending = STAILQ_NEXT(pending, link)) {
		struct omr_kernel_row launch = {
			pending->kernel,
			pending->location,
			1,
			timing->duration / omr_max(timing->launches, 1),
			.teams = pending->request.id == timing->request ? timing->teams : 0,
			.threads = timing->threads};

		if (pending->request.has_kernel &&
		    !omr_kernel_table_add(timeline->kernels, &launch, err))
			return false;
		pending->request.has_kernel = false;
	}
	return true;
}

bool omr_timeline_add_timing(struct omr_timeline *timeline, const struct omr_report_event *event,
			     struct omr_error *err)
{
	const Omr__Timing *timing = &event->timing.measured;
	struct omr_pending_request *pending = find(timeline, timing->request);
	bool uploads = timing->kind == OMR__TIMING__KIND__UPLOAD;
	uint64_t end = timing->begin + timing->duration;

	if (omr_max(timing->begin, timing->duration) >= OMR_CLOCK_OFFSET_MAX_TIME / 2)
		return true;
	timeline->round_trip = event->timing.round_trip;
	omr_clock_offset_add_incoming(&timeline->offset, end, event->time);
	if (pending)
		omr_clock_offset_add_outgoing(&timeline->offset, pending->sent_at,
					      uploads ? end : timing->begin);

	if (timing->kind == OMR__TIMING__KIND__KERNELS)
		draw_kernels(timeline, timing, pending);
	else if (pending && uploads)
		draw_transfer(timeline, OMR_TRACK_UP, pending, convert(timeline, timing->begin),
			      convert(timeline, end));
	else if (pending && timing->kind == OMR__TIMING__KIND__DOWNLOAD)
		pending->download_began = convert(timeline, timing->begin);
	return timing->kind != OMR__TIMING__KIND__KERNELS || finish_kernels(timeline, timing, err);
}

void omr_timeline_add_received(struct omr_timeline *timeline, const struct omr_report_event *event)
{
	struct omr_pending_request *pending = find(timeline, event->request.id);

	if (!pending)
		return;
	draw_transfer(timeline, OMR_TRACK_DOWN, pending, pending->download_began, event->time);
	pending->request.download = 0;
}
