/* Private to the mapping engine: the state of one omr_plan_make(), and the phases that share it. */
#ifndef OMR_CORE_MAPPING_PLANNER_H
#define OMR_CORE_MAPPING_PLANNER_H

#include "core/mapping/plan.h"

enum {
	OMR_POINTER_SIZE = 8
};

struct omr_planner {
	struct omr_plan *plan;
	struct omr_table *table;
	const struct omr_construct *construct;
	struct omr_error *err;
};

static inline bool omr_item_maps(const struct omr_item *item)
{
	return !(item->flags & (OMR_MAP_LITERAL | OMR_MAP_PRIVATE | OMR_MAP_ATTACH));
}

/* Returns the host address that the program indexes the item from. */
static inline uint64_t omr_item_origin(const struct omr_item *item)
{
	return item->flags & (OMR_MAP_PTR_AND_OBJ | OMR_MAP_ATTACH) ? item->pointer : item->base;
}

static inline bool omr_planner_is_new(const struct omr_planner *p, const struct omr_entry *entry)
{
	return entry->visit.plan == p->table->plans && entry->visit.created;
}

/* The phases in refcount.c match each item to an entry, and update the reference counts. */
struct omr_entry *omr_planner_find_whole(const struct omr_planner *p, const struct omr_span *host);
bool omr_planner_create(struct omr_planner *p, uint64_t begin, uint64_t size,
			enum omr_origin origin, const char *name, struct omr_entry **out);
bool omr_planner_check_present(struct omr_planner *p);
bool omr_planner_match(struct omr_planner *p);
bool omr_planner_take_references(struct omr_planner *p);
bool omr_planner_drop_references(struct omr_planner *p);

/* The phases in pointers.c attach pointers, and translate kernel arguments and results. */
bool omr_planner_attach(struct omr_planner *p);
bool omr_planner_pass_addresses(struct omr_planner *p);
void omr_planner_undo_attachments(struct omr_plan *plan, struct omr_table *table);

/* The phases in transfers.c list the bytes to upload and to download. */
bool omr_planner_upload(struct omr_planner *p);
bool omr_planner_download(struct omr_planner *p);

/* The functions in diagnostics.c describe a mapping error, and return false. */
bool omr_planner_fail_absent(const struct omr_planner *p, const struct omr_item *item);
bool omr_planner_fail_extension(const struct omr_planner *p, const struct omr_item *item,
				const struct omr_entry *entry);

#endif
