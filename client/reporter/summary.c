#include "client/reporter/summary.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_keys(const void *left, const void *right)
{
	const struct omr_line *a = left, *b = right;

	return a->reason != b->reason ? (int)a->reason - (int)b->reason
				      : strcmp(a->place.text, b->place.text);
}

static struct omr_line *line_for(struct omr_ledger *ledger, const struct omr_line *key,
				 struct omr_error *err)
{
	struct omr_line **known = tfind(key, &ledger->index, compare_keys), *line;

	if (known)
		return *known;
	line = malloc(sizeof(*line));
	if (!line || !tsearch(memcpy(line, key, sizeof(*line)), &ledger->index, compare_keys)) {
		free(line);
		omr_error_set(err, OMR_NO_MEMORY, "out of memory");
		return NULL;
	}
	return omr_array_push(&ledger->lines, line, err) ? line : NULL;
}

static bool add_wait(struct omr_ledger *ledger, const struct omr_event *event,
		     struct omr_error *err)
{
	struct omr_line key = {omr_wait_follows_its_place(event->reason) ? ledger->last_place
									 : event->place,
			       .reason = event->reason};
	struct omr_line *line = line_for(ledger, &key, err);

	if (!line)
		return false;
	line->count++;
	line->time += event->time - event->began;
	ledger->waits++;
	return true;
}

bool omr_ledger_take(struct omr_ledger *ledger, const struct omr_event *event,
		     struct omr_error *err)
{
	ledger->ended = omr_max(ledger->ended, event->time);
	switch (event->kind) {
	case OMR_EVENT_START:
		ledger->program = event->name;
		ledger->began = event->began;
		break;
	case OMR_EVENT_DEVICE:
		omr_timeline_init(&ledger->devices[ledger->device_count++], event, ledger->trace);
		break;
	case OMR_EVENT_CALL:
		break;
	case OMR_EVENT_WAIT:
		return add_wait(ledger, event, err);
	case OMR_EVENT_REQUEST:
		ledger->last_place = event->place;
		/* fall through */
	case OMR_EVENT_RECEIVED:
	case OMR_EVENT_TIMING:
		return omr_timeline_take(&ledger->devices[event->device], event, err);
	case OMR_EVENT_TOTALS:
		ledger->totals = event->totals;
		break;
	}
	return true;
}

static int compare_times(const void *left, const void *right)
{
	const struct omr_line *const *a = left, *const *b = right;

	return ((*a)->time < (*b)->time) - ((*a)->time > (*b)->time);
}

void omr_ledger_rank(struct omr_ledger *ledger)
{
	if (ledger->lines.count)
		qsort(ledger->lines.at, ledger->lines.count, sizeof(struct omr_line *),
		      compare_times);
}

struct omr_work omr_ledger_work(const struct omr_ledger *ledger)
{
	struct omr_work sum = {0};

	for (uint32_t i = 0; i < ledger->device_count; i++) {
		const struct omr_work *work = &ledger->devices[i].work;

		for (int track = 0; track < OMR_TRACK_COUNT; track++)
			sum.time[track] += work->time[track];
		sum.launches += work->launches;
		sum.mapped_to += work->mapped_to;
		sum.mapped_from += work->mapped_from;
		sum.images += work->images;
	}
	return sum;
}

void omr_ledger_free(struct omr_ledger *ledger)
{
	for (uint32_t i = 0; i < ledger->device_count; i++)
		omr_timeline_free(&ledger->devices[i]);
	tdestroy(ledger->index, free);
	free(ledger->lines.at);
}
