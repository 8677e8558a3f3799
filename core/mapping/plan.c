#include "core/mapping/plan.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/mapping/planner.h"
#include "core/util/clang_versions.h"
#include "core/util/source_location.h"

/* Validates an item, so that later phases can add its addresses and sizes without overflow. */
static bool check_item(const struct omr_planner *p, const struct omr_item *item)
{
	struct omr_span pointer = {.address = item->base, .size = OMR_POINTER_SIZE};
	uint64_t extent;

	if (item->flags & ~(uint32_t)OMR_MAP_KNOWN_FLAGS)
		return omr_fail(p->err, OMR_ERR_UNSUPPORTED,
				"unknown map type 0x%" PRIx32 "; build with " OMR_SUPPORTED_CLANGS,
				item->flags);
	if (item->host.repeats && p->construct->kind != OMR_CONSTRUCT_UPDATE)
		return omr_fail(p->err, OMR_ERR_INVALID,
				"only target update takes a strided section");
	if ((item->flags & (OMR_MAP_LITERAL | OMR_MAP_PTR_AND_OBJ)) == OMR_MAP_LITERAL)
		return true;
	if (item->flags & OMR_MAP_ATTACH)
		pointer.size = item->host.size;
	if (!omr_span_extent(&item->host, &extent) ||
	    ((item->flags & (OMR_MAP_PTR_AND_OBJ | OMR_MAP_ATTACH)) &&
	     (pointer.size < OMR_POINTER_SIZE || !omr_span_extent(&pointer, &extent))))
		return omr_fail(p->err, OMR_ERR_INVALID,
				"the section '%s' (%" PRId64 " bytes at host address 0x%016" PRIx64
				") is not a range of addresses; check its length and stride",
				omr_source_expression(item->name).text, (int64_t)item->host.size,
				item->host.address);
	return true;
}

static bool enter(struct omr_planner *p)
{
	return omr_planner_take_references(p) && omr_planner_attach(p) && omr_planner_upload(p) &&
	       omr_planner_pass_addresses(p);
}

static bool leave(struct omr_planner *p)
{
	return omr_planner_drop_references(p) && omr_planner_download(p);
}

static bool make(struct omr_planner *p)
{
	for (size_t i = 0; i < p->construct->count; i++)
		if (!check_item(p, &p->construct->items[i]))
			return false;
	if (!omr_planner_check_present(p) || !omr_planner_match(p))
		return false;

	switch (p->construct->kind) {
	case OMR_CONSTRUCT_TARGET:
		return enter(p) && leave(p);
	case OMR_CONSTRUCT_ENTER:
		return enter(p);
	case OMR_CONSTRUCT_EXIT:
		return leave(p);
	case OMR_CONSTRUCT_UPDATE:
		return omr_planner_upload(p) && omr_planner_pass_addresses(p) &&
		       omr_planner_download(p);
	}
	return omr_fail(p->err, OMR_ERR_UNSUPPORTED, "unknown kind of construct %u",
			p->construct->kind);
}

static void free_privates(struct omr_plan *plan)
{
	while (plan->privates.count)
		free(plan->privates.at[--plan->privates.count]);
}

static void empty(struct omr_plan *plan)
{
	plan->allocations.count = plan->uploads.count = plan->pointer_writes.count = 0;
	plan->arguments.count = plan->results.count = plan->downloads.count = 0;
	plan->releases.count = plan->visited.count = plan->matches.count = 0;
	plan->upload_size = plan->download_size = 0;
}

bool omr_plan_make(struct omr_plan *plan, struct omr_table *table,
		   const struct omr_construct *construct, struct omr_error *err)
{
	struct omr_planner planner = {plan, table, construct, err};

	empty(plan);
	table->plans++;
	if (make(&planner))
		return true;
	omr_plan_abandon(plan, table);
	return false;
}

void omr_plan_commit(struct omr_plan *plan, struct omr_table *table)
{
	for (size_t i = 0; i < plan->visited.count; i++)
		if (plan->visited.at[i]->visit.leaving)
			omr_table_remove(table, plan->visited.at[i]);
	plan->visited.count = 0;
	free_privates(plan);
}

void omr_plan_abandon(struct omr_plan *plan, struct omr_table *table)
{
	omr_planner_undo_attachments(plan, table);
	for (size_t i = 0; i < plan->visited.count; i++) {
		struct omr_entry *entry = plan->visited.at[i];

		entry->references = entry->visit.references;
		entry->holds = entry->visit.holds;
		if (entry->visit.created)
			omr_table_remove(table, entry);
	}
	free_privates(plan);
	empty(plan);
}

void omr_plan_free(struct omr_plan *plan)
{
	free_privates(plan);
	free(plan->allocations.at);
	free(plan->uploads.at);
	free(plan->pointer_writes.at);
	free(plan->arguments.at);
	free(plan->results.at);
	free(plan->downloads.at);
	free(plan->releases.at);
	free(plan->matches.at);
	free(plan->visited.at);
	free(plan->privates.at);
}
