#include "client/reporter/timeline.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/util/array.h"

struct omr_pending_request {
	STAILQ_ENTRY(omr_pending_request) link;
	struct omr_request_info request; /* loses its kernel and its download as they finish */
	uint64_t sent_at, download_began;
	struct omr_short_string location, kernel;
};

static const struct omr_short_string unknown = {""};

void omr_timeline_init(struct omr_timeline *timeline, const struct omr_report_event *event,
		       struct omr_trace *trace)
{
	*timeline = (struct omr_timeline){event->device, event->name, .trace = trace,
					  .skew = OMR_CLOCK_OFFSET_UNKNOWN};
	STAILQ_INIT(&timeline->errands);
}

static void drop_first(struct omr_timeline *timeline)
{
	struct omr_pending_request *errand = STAILQ_FIRST(&timeline->errands);

	STAILQ_REMOVE_HEAD(&timeline->errands, link);
	free(errand);
}

void omr_timeline_free(struct omr_timeline *timeline)
{
	while (!STAILQ_EMPTY(&timeline->errands))
		drop_first(timeline);
}

static bool add_errand(struct omr_timeline *timeline, const struct omr_report_event *event,
		       struct omr_error *err)
{
	const struct omr_request_info *request = &event->request;
	struct omr_pending_request *errand = malloc(sizeof(*errand));
	struct omr_timeline_stats *work = &timeline->work;

	if (!errand)
		return omr_fail_memory(err);
	*errand = (struct omr_pending_request){.request = *request,
					       .sent_at = event->time,
					       .download_began = event->time,
					       .location = event->location,
					       .kernel = event->name};
	STAILQ_INSERT_TAIL(&timeline->errands, errand, link);
	*(request->is_image ? &work->images : &work->mapped_to) += request->upload;
	work->mapped_from += request->download;
	return true;
}

/* NULL for a request that the library did not expect to take time, such as an unloading. */
static struct omr_pending_request *find(struct omr_timeline *timeline, uint64_t id)
{
	struct omr_pending_request *errand;

	while ((errand = STAILQ_FIRST(&timeline->errands)) && errand->request.id < id &&
	       !errand->request.has_kernel && !errand->request.download)
		drop_first(timeline);
	while (errand && errand->request.id < id)
		errand = STAILQ_NEXT(errand, link);
	return errand && errand->request.id == id ? errand : NULL;
}

static uint64_t convert(const struct omr_timeline *timeline, uint64_t time)
{
	return omr_clock_offset_convert(&timeline->skew, timeline->round_trip, time);
}

static void draw(struct omr_timeline *timeline, enum omr_track track, const struct omr_slice *slice)
{
	timeline->work.time[track] += slice->end - slice->begin;
	timeline->drawn_until[track] = slice->end;
	omr_trace_draw(timeline->trace, timeline->device, track, slice);
}

/* Transfers follow each other down the wire, so time that they share counts once. */
static void draw_transfer(struct omr_timeline *timeline, enum omr_track track,
			  const struct omr_pending_request *errand, uint64_t begin, uint64_t end)
{
	static const struct omr_short_string image = {"device code"};
	const struct omr_request_info *request = &errand->request;
	struct omr_slice slice = {
		.begin = omr_max(omr_max(begin, errand->sent_at), timeline->drawn_until[track]),
		.amount = track == OMR_TRACK_UP ? request->upload : request->download,
		.name = request->is_image ? &image : &unknown,
		.location = &errand->location,
	};

	slice.end = omr_max(slice.begin, end);
	draw(timeline, track, &slice);
}

static void draw_kernels(struct omr_timeline *timeline, const struct omr_timing_info *timing,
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
	timeline->work.launches += timing->launches;
	for (struct omr_pending_request *errand = STAILQ_FIRST(&timeline->errands);
	     errand && errand->request.id <= timing->last_request;
	     errand = STAILQ_NEXT(errand, link))
		errand->request.has_kernel = false;
}

static void take_timing(struct omr_timeline *timeline, const struct omr_timing_info *timing,
			uint64_t seen_at)
{
	struct omr_pending_request *errand = find(timeline, timing->request);
	bool uploads = timing->kind == OMR__TIMING__KIND__UPLOAD;
	uint64_t end = timing->begin + timing->duration;

	if (omr_max(timing->begin, timing->duration) >= OMR_CLOCK_OFFSET_MAX_TIME / 2)
		return;
	timeline->round_trip = timing->round_trip;
	omr_clock_offset_add_incoming(&timeline->skew, end, seen_at);
	if (errand)
		omr_clock_offset_add_outgoing(&timeline->skew, errand->sent_at,
					      uploads ? end : timing->begin);

	if (timing->kind == OMR__TIMING__KIND__KERNELS)
		draw_kernels(timeline, timing, errand);
	else if (errand && uploads)
		draw_transfer(timeline, OMR_TRACK_UP, errand, convert(timeline, timing->begin),
			      convert(timeline, end));
	else if (errand && timing->kind == OMR__TIMING__KIND__DOWNLOAD)
		errand->download_began = convert(timeline, timing->begin);
}

static void finish_download(struct omr_timeline *timeline, const struct omr_report_event *event)
{
	struct omr_pending_request *errand = find(timeline, event->request.id);

	if (!errand)
		return;
	draw_transfer(timeline, OMR_TRACK_DOWN, errand, errand->download_began, event->time);
	errand->request.download = 0;
}

bool omr_timeline_add(struct omr_timeline *timeline, const struct omr_report_event *event,
		      struct omr_error *err)
{
	if (event->kind == OMR_REPORT_EVENT_REQUEST)
		return add_errand(timeline, event, err);
	if (event->kind == OMR_REPORT_EVENT_TIMING)
		take_timing(timeline, &event->timing, event->time);
	else
		finish_download(timeline, event);
	return true;
}
