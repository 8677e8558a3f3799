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

static struct omr_wait_site *line_for(struct omr_summary *ledger, const struct omr_wait_site *key,
				      struct omr_error *err)
{
	struct omr_wait_site **known = tfind(key, &ledger->index, compare_keys), *line;

	if (known)
		return *known;
	line = malloc(sizeof(*line));
	if (!line || !tsearch(memcpy(line, key, sizeof(*line)), &ledger->index, compare_keys)) {
		free(line);
		omr_error_set(err, OMR_ERR_NO_MEMORY, "out of memory");
		return NULL;
	}
	return omr_array_push(&ledger->lines, line, err) ? line : NULL;
}

static bool add_wait(struct omr_summary *ledger, const struct omr_report_event *event,
		     struct omr_error *err)
{
	struct omr_wait_site key = {omr_wait_lacks_location(event->reason) ? ledger->last_place
									   : event->location,
				    .reason = event->reason};
	struct omr_wait_site *line = line_for(ledger, &key, err);

	if (!line)
		return false;
	line->count++;
	line->time += event->time - event->began;
	ledger->waits++;
	return true;
}

bool omr_summary_add(struct omr_summary *ledger, const struct omr_report_event *event,
		     struct omr_error *err)
{
	ledger->ended = omr_max(ledger->ended, event->time);
	switch (event->kind) {
	case OMR_REPORT_EVENT_START:
		ledger->program = event->name;
		ledger->began = event->began;
		break;
	case OMR_REPORT_EVENT_DEVICE:
		omr_timeline_init(&ledger->devices[ledger->device_count++], event, ledger->trace);
		break;
	case OMR_REPORT_EVENT_CALL:
		break;
	case OMR_REPORT_EVENT_WAIT:
		return add_wait(ledger, event, err);
	case OMR_REPORT_EVENT_REQUEST:
		ledger->last_place = event->location;
		/* fall through */
	case OMR_REPORT_EVENT_RECEIVED:
	case OMR_REPORT_EVENT_TIMING:
		return omr_timeline_add(&ledger->devices[event->device], event, err);
	case OMR_REPORT_EVENT_TOTALS:
		ledger->totals = event->totals;
		break;
	}
	return true;
}

static int compare_times(const void *left, const void *right)
{
	const struct omr_wait_site *const *a = left, *const *b = right;

	return ((*a)->time < (*b)->time) - ((*a)->time > (*b)->time);
}

void omr_summary_sort(struct omr_summary *ledger)
{
	if (ledger->lines.count)
		qsort(ledger->lines.at, ledger->lines.count, sizeof(struct omr_wait_site *),
		      compare_times);
}

struct omr_timeline_stats omr_summary_total_stats(const struct omr_summary *ledger)
{
	struct omr_timeline_stats sum = {0};

	for (uint32_t i = 0; i < ledger->device_count; i++) {
		const struct omr_timeline_stats *work = &ledger->devices[i].work;

		for (int track = 0; track < OMR_TRACK_COUNT; track++)
			sum.time[track] += work->time[track];
		sum.launches += work->launches;
		sum.mapped_to += work->mapped_to;
		sum.mapped_from += work->mapped_from;
		sum.images += work->images;
	}
	return sum;
}

void omr_summary_free(struct omr_summary *ledger)
{
	for (uint32_t i = 0; i < ledger->device_count; i++)
		omr_timeline_free(&ledger->devices[i]);
	tdestroy(ledger->index, free);
	free(ledger->lines.at);
}
