#include "client/runtime/stats/downloads.h"

#include <stdio.h>

#include "core/util/hash.h"
#include "core/util/text.h"

enum {
	MAX_NAMES = 8
};

struct omr_downloaded_variable {
	const struct omr_item *items; /* its own, and the neighbouring members that came with it */
	size_t item_count;
	bool is_resident;
	size_t first, end; /* its spans */
	uint64_t bytes, hash;
};

/* Returns how many items in a row the transfer serves. Adjacent members are copied as one. */
static size_t count_items(const struct omr_transfer *transfer,
			  const struct omr_construct *construct)
{
	const struct omr_item *first = &construct->items[transfer->item];
	size_t count = 1;

	while (count < MAX_NAMES && transfer->item + count < construct->count &&
	       first[count].name && first[count].host.address > first->host.address &&
	       first[count].host.address - transfer->host.address < transfer->host.size)
		count++;
	return count;
}

bool omr_downloads_list(struct omr_downloads *downloads, const struct omr_plan *plan,
			const struct omr_construct *construct, struct omr_error *err)
{
	for (size_t i = 0; i < plan->downloads.count; i++) {
		const struct omr_transfer *transfer = &plan->downloads.at[i];
		const struct omr_item *item = &construct->items[transfer->item];
		struct omr_downloaded_variable *last,
			added = {item, count_items(transfer, construct),
				 .is_resident =
					 transfer->entry->references || transfer->entry->holds,
				 .first = i};

		/* A mapper's items have no names of their own, and may be very many. */
		if ((i == 0 || (item->name != construct->items[transfer[-1].item].name) ||
		     (!item->name && transfer->entry != transfer[-1].entry)) &&
		    !omr_array_push(&downloads->variables, added, err))
			return false;
		last = &downloads->variables.at[downloads->variables.count - 1];
		last->end = i + 1;
		last->bytes += omr_span_bytes(&transfer->host);
	}
	return true;
}

static uint64_t hash_of(const struct omr_downloaded_variable *variable, const omr_span_list *spans)
{
	uint64_t hash = 0;

	for (const struct omr_span *span = spans->at + variable->first;
	     span < spans->at + variable->end; span++)
		for (uint64_t run = 0; run <= span->repeats; run++)
			hash = 31 * hash +
			       omr_hash_of((const void *)(span->address + run * span->stride),
					   span->size)
				       .low;
	return hash;
}

void omr_downloads_begin(struct omr_downloads *downloads, const omr_span_list *spans)
{
	for (size_t i = 0; i < downloads->variables.count; i++)
		downloads->variables.at[i].hash = hash_of(&downloads->variables.at[i], spans);
}

static struct omr_short_string names_of(const struct omr_downloaded_variable *variable)
{
	struct omr_text all = {""};
	struct omr_short_string names;

	for (size_t i = 0; i < variable->item_count; i++)
		omr_text_append(&all, "%s%s", all.text[0] ? ", " : "",
				omr_source_expression(variable->items[i].name).text);
	snprintf(names.text, sizeof(names.text), "%.*s", (int)sizeof(names.text) - 1, all.text);
	return names;
}

void omr_downloads_report(const struct omr_downloads *downloads, const omr_span_list *spans,
			  struct omr_reporter_client *reporter, const char *location)
{
	for (size_t i = 0; i < downloads->variables.count; i++) {
		const struct omr_downloaded_variable *variable = &downloads->variables.at[i];

		omr_reporter_send(reporter,
				  &(struct omr_report_event){
					  OMR_REPORT_EVENT_VARIABLE,
					  .variable = {variable->bytes,
						       variable->items->flags & OMR_MAP_IMPLICIT,
						       .has_changed = hash_of(variable, spans) !=
								      variable->hash,
						       .is_resident = variable->is_resident},
					  .location = omr_source_location(location),
					  .name = names_of(variable)});
	}
}

void omr_downloads_report_copy(uint64_t bytes, struct omr_reporter_client *reporter,
			       const char *location)
{
	if (reporter->open)
		omr_reporter_send(reporter, &(struct omr_report_event){
						    OMR_REPORT_EVENT_VARIABLE,
						    .variable = {bytes, .has_changed = true,
								 .is_resident = true},
						    .location = omr_source_location(location)});
}
