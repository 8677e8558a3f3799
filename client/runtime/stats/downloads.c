#include "client/runtime/stats/downloads.h"

#include "core/util/hash.h"

struct omr_downloaded_variable {
	const char *name;
	bool is_implicit;
	size_t first, end; /* its spans */
	uint64_t bytes, hash;
};

bool omr_downloads_list(struct omr_downloads *downloads, const struct omr_plan *plan,
			const struct omr_construct *construct, struct omr_error *err)
{
	downloads->is_resident = construct->kind != OMR_CONSTRUCT_TARGET;
	for (size_t i = 0; i < plan->downloads.count; i++) {
		const struct omr_transfer *transfer = &plan->downloads.at[i];
		const struct omr_item *item = &construct->items[transfer->item];
		struct omr_downloaded_variable added = {item->name, item->flags & OMR_MAP_IMPLICIT,
							.first = i},
					       *last;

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

void omr_downloads_report(const struct omr_downloads *downloads, const omr_span_list *spans,
			  struct omr_reporter_client *reporter, const char *location)
{
	for (size_t i = 0; i < downloads->variables.count; i++) {
		const struct omr_downloaded_variable *variable = &downloads->variables.at[i];

		omr_reporter_send(reporter,
				  &(struct omr_report_event){
					  OMR_REPORT_EVENT_VARIABLE,
					  .variable = {variable->bytes, variable->is_implicit,
						       .has_changed = hash_of(variable, spans) !=
								      variable->hash,
						       .is_resident = downloads->is_resident},
					  .location = omr_source_location(location),
					  .name = omr_source_expression(variable->name)});
	}
}
