#include "client/reporter/summary.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_keys(const void *left, const void *right)
{
	const struct omr_wait_site *a = left, *b = right;

	return a->reason != b->reason ? (int)a->reason - (int)b->reason
				      : strcmp(a->location.text, b->location.text);
}

static bool add_wait(struct omr_summary *summary, const struct omr_report_event *event,
		     struct omr_error *err)
{
	struct omr_wait_site key = {omr_wait_lacks_location(event->reason) ? summary->last_location
									   : event->location,
				    .reason = event->reason};
	struct omr_wait_site **known = tfind(&key, &summary->index, compare_keys);
	struct omr_wait_site *site = known ? *known : malloc(sizeof(*site));

	if (!known &&
	    (!site || !tsearch(memcpy(site, &key, sizeof(key)), &summary->index, compare_keys))) {
		free(site);
		return omr_fail_memory(err);
	}
	site->count++;
	site->time += event->time - event->began;
	summary->waits++;
	return known || omr_array_push(&summary->sites, site, err);
}

bool omr_summary_add(struct omr_summary *summary, const struct omr_report_event *event,
		     struct omr_error *err)
{
	summary->ended = omr_max(summary->ended, event->time);
	switch (event->kind) {
	case OMR_REPORT_EVENT_START:
		summary->program = event->name;
		summary->began = event->began;
		break;
	case OMR_REPORT_EVENT_DEVICE:
		omr_timeline_init(&summary->devices[summary->device_count++], event,
				  summary->trace);
		break;
	case OMR_REPORT_EVENT_CALL:
		break;
	case OMR_REPORT_EVENT_WAIT:
		return add_wait(summary, event, err);
	case OMR_REPORT_EVENT_REQUEST:
		summary->last_location = event->location;
		return omr_timeline_add_request(&summary->devices[event->device], event, err);
	case OMR_REPORT_EVENT_RECEIVED:
		omr_timeline_add_received(&summary->devices[event->device], event);
		break;
	case OMR_REPORT_EVENT_TIMING:
		omr_timeline_add_timing(&summary->devices[event->device], event);
		break;
	case OMR_REPORT_EVENT_TOTALS:
		summary->totals = event->totals;
		break;
	}
	return true;
}

static int compare_times(const void *left, const void *right)
{
	const struct omr_wait_site *const *a = left, *const *b = right;

	return ((*a)->time < (*b)->time) - ((*a)->time > (*b)->time);
}

void omr_summary_sort(struct omr_summary *summary)
{
	omr_array_sort(&summary->sites, compare_times);
}

struct omr_timeline_stats omr_summary_total_stats(const struct omr_summary *summary)
{
	struct omr_timeline_stats sum = {0};

	for (uint32_t i = 0; i < summary->device_count; i++) {
		const struct omr_timeline_stats *stats = &summary->devices[i].stats;

		for (int track = 0; track < OMR_TRACK_COUNT; track++)
			sum.time[track] += stats->time[track];
		sum.launches += stats->launches;
		sum.mapped_to += stats->mapped_to;
		sum.mapped_from += stats->mapped_from;
		sum.images += stats->images;
	}
	return sum;
}
