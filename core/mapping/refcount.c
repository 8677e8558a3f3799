/* Matches each item of a construct to an entry, and updates the entries' reference counts. */
#include <stdlib.h>

#include "core/mapping/planner.h"

static uint64_t extent_of(const struct omr_span *host)
{
	return omr_span_end(host) - host->address;
}

struct omr_entry *omr_planner_find_whole(const struct omr_planner *p, const struct omr_span *host)
{
	struct omr_entry *entry;

	if (host->size == 0)
		return omr_table_pointee(p->table, host->address);
	entry = omr_table_containing(p->table, host->address);
	return entry && omr_entry_covers(entry, host->address, extent_of(host)) ? entry : NULL;
}

/* Saves the entry's counts before this plan first changes them. */
static bool visit(struct omr_planner *p, struct omr_entry *entry)
{
	if (entry->visit.plan == p->table->plans)
		return true;
	entry->visit = (struct omr_entry_visit){
		.plan = p->table->plans,
		.references = entry->references,
		.holds = entry->holds,
	};
	return omr_array_push(&p->plan->visited, entry, p->err);
}

bool omr_planner_create(struct omr_planner *p, uint64_t begin, uint64_t size,
			enum omr_origin origin, const char *name, struct omr_entry **out)
{
	struct omr_entry *entry;

	if (!omr_table_insert(p->table, begin, size, origin, &entry, p->err))
		return false;
	if (!visit(p, entry)) {
		omr_table_remove(p->table, entry);
		return false;
	}
	entry->visit.created = true;
	entry->name = name;
	entry->location = p->construct->location;
	*out = entry;
	return omr_array_push(&p->plan->allocations, entry, p->err);
}

bool omr_planner_check_present(struct omr_planner *p)
{
	for (size_t i = 0; i < p->construct->count; i++) {
		const struct omr_item *item = &p->construct->items[i];

		if (omr_item_maps(item) && (item->flags & OMR_MAP_PRESENT) &&
		    !omr_planner_find_whole(p, &item->host))
			return omr_planner_fail_absent(p, item);
	}
	return true;
}

static bool match_sized(struct omr_planner *p, const struct omr_item *item, struct omr_entry **out)
{
	enum omr_construct_kind kind = p->construct->kind;
	uint64_t begin = item->host.address, size = extent_of(&item->host);
	struct omr_entry *entry = omr_table_overlapping(p->table, begin, size);

	if (entry && (omr_entry_covers(entry, begin, size) ||
		      ((item->flags & OMR_MAP_IMPLICIT) && kind != OMR_CONSTRUCT_UPDATE))) {
		*out = entry;
		return true;
	}
	if (kind == OMR_CONSTRUCT_EXIT || kind == OMR_CONSTRUCT_UPDATE)
		return true;
	if (entry)
		return omr_planner_fail_extension(p, item, entry);
	if (!omr_planner_create(p, begin, size, OMR_ORIGIN_MAPPED, item->name, out))
		return false;
	(*out)->base = omr_item_origin(item);
	return true;
}

static bool make_private(struct omr_planner *p, const struct omr_item *item, struct omr_entry **out)
{
	/* A private pointer's own address is in base; its range is that of the pointee. */
	uint64_t begin = item->flags & OMR_MAP_ATTACH ? item->base : item->host.address;
	struct omr_entry *entry = malloc(sizeof(*entry));

	if (!entry)
		return omr_fail_memory(p->err);
	*entry = (struct omr_entry){
		.host = {.begin = begin, .end = begin + item->host.size},
		.base = item->base,
		.name = item->name,
		.location = p->construct->location,
	};
	if (!omr_array_push(&p->plan->privates, entry, p->err)) {
		free(entry);
		return false;
	}
	*out = entry;
	return omr_array_push(&p->plan->allocations, entry, p->err) &&
	       omr_array_push(&p->plan->releases, entry, p->err);
}

static bool needs_private_buffer(const struct omr_planner *p, const struct omr_item *item)
{
	return p->construct->kind == OMR_CONSTRUCT_TARGET && item->host.size &&
	       (item->flags & (OMR_MAP_PRIVATE | OMR_MAP_LITERAL)) == OMR_MAP_PRIVATE;
}

bool omr_planner_match(struct omr_planner *p)
{
	const struct omr_item *items = p->construct->items;
	size_t count = p->construct->count;
	struct omr_entry **matches;

	if (!omr_array_reserve(&p->plan->matches, count, p->err))
		return false;
	p->plan->matches.count = count;
	matches = p->plan->matches.at;

	for (size_t i = 0; i < count; i++) {
		matches[i] = NULL;
		if (needs_private_buffer(p, &items[i]) && !make_private(p, &items[i], &matches[i]))
			return false;
		if (omr_item_maps(&items[i]) && items[i].host.size &&
		    !match_sized(p, &items[i], &matches[i]))
			return false;
	}
	/* Match zero-length items last, so that a pointer finds what a later clause maps. */
	for (size_t i = 0; i < count; i++)
		if (omr_item_maps(&items[i]) && items[i].host.size == 0)
			matches[i] = omr_table_pointee(p->table, items[i].host.address);
	return true;
}

/* Returns the count that the item changes, or NULL if there is none or this phase changed it. */
static uint64_t *claim_count(struct omr_entry *entry, const struct omr_item *item)
{
	bool hold = item->flags & OMR_MAP_HOLD;
	bool *claimed = hold ? &entry->visit.held : &entry->visit.counted;

	if (*claimed || !omr_entry_is_counted(entry))
		return NULL;
	*claimed = true;
	return hold ? &entry->holds : &entry->references;
}

static struct omr_entry *mapped_entry(const struct omr_planner *p, size_t i)
{
	return omr_item_maps(&p->construct->items[i]) ? p->plan->matches.at[i] : NULL;
}

bool omr_planner_take_references(struct omr_planner *p)
{
	for (size_t i = 0; i < p->construct->count; i++) {
		struct omr_entry *entry = mapped_entry(p, i);
		uint64_t *count;

		if (!entry)
			continue;
		if (!visit(p, entry))
			return false;
		if ((count = claim_count(entry, &p->construct->items[i])))
			++*count;
	}
	return true;
}

static bool release(struct omr_planner *p, struct omr_entry *entry)
{
	if (!visit(p, entry))
		return false;
	entry->references = 0;
	entry->visit.leaving = true;
	return omr_array_push(&p->plan->releases, entry, p->err);
}

static bool release_implied_pointers(struct omr_planner *p)
{
	for (size_t i = 0; i < p->construct->count; i++) {
		const struct omr_item *item = &p->construct->items[i];
		struct omr_entry *pointee = mapped_entry(p, i), *pointer;

		if (!(item->flags & OMR_MAP_PTR_AND_OBJ) || !pointee || !pointee->visit.leaving)
			continue;
		pointer = omr_table_containing(p->table, item->base);
		if (pointer && pointer->origin == OMR_ORIGIN_IMPLIED && pointer->references == 1 &&
		    pointer->holds == 0 && !release(p, pointer))
			return false;
	}
	return true;
}

bool omr_planner_drop_references(struct omr_planner *p)
{
	omr_entry_list *visited = &p->plan->visited;

	for (size_t i = 0; i < visited->count; i++)
		visited->at[i]->visit.counted = visited->at[i]->visit.held = false;

	for (size_t i = 0; i < p->construct->count; i++) {
		const struct omr_item *item = &p->construct->items[i];
		struct omr_entry *entry = mapped_entry(p, i);
		uint64_t *count;

		if (!entry)
			continue;
		if (!visit(p, entry))
			return false;
		if (item->flags & OMR_MAP_DELETE)
			entry->references = 0;
		else if ((count = claim_count(entry, item)) && *count)
			--*count;
	}

	for (size_t i = 0; i < visited->count; i++) {
		struct omr_entry *entry = visited->at[i];

		if (omr_entry_is_counted(entry) && entry->references == 0 && entry->holds == 0 &&
		    !release(p, entry))
			return false;
	}
	return release_implied_pointers(p);
}
