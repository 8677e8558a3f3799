/*
 * The mapping engine: (table, construct) gives a plan, or an error.
 *
 * The worker carries a plan out; the library makes the same one from its mirror
 * of the table, to learn which host bytes travel. So a plan depends on nothing
 * but host addresses, and the rules (docs/mapping.md) are part of the protocol.
 */
#ifndef OMR_CORE_MAPPING_PLAN_H
#define OMR_CORE_MAPPING_PLAN_H

#include "core/mapping/construct.h"
#include "core/mapping/table.h"
#include "core/util/array.h"

/* A host address as seen through an entry. Without an entry, it is a value that stays as it is. */
struct omr_mapped_address {
	struct omr_entry *entry;
	uint64_t host;
};

struct omr_transfer {
	struct omr_entry *entry;
	struct omr_span host;
};

struct omr_pointer_write {
	struct omr_mapped_address pointer, value;
	/* To undo it. A write that attaches nothing has none; a new one has no old pointee. */
	struct omr_attachment *attachment;
	uint64_t old_pointee, old_value;
};

typedef OMR_ARRAY(struct omr_entry *) omr_entry_list;
typedef OMR_ARRAY(struct omr_transfer) omr_transfer_list;
typedef OMR_ARRAY(struct omr_mapped_address) omr_mapped_address_list;

/* The lists are in the order that they are carried out. All zero is an empty plan. */
struct omr_plan {
	omr_entry_list allocations; /* the worker sets each one's `device` */
	omr_transfer_list uploads;
	OMR_ARRAY(struct omr_pointer_write) pointer_writes;
	omr_mapped_address_list
		arguments;		 /* one for each TARGET_PARAM item; the launch comes here */
	omr_mapped_address_list results; /* one for each RETURN_PARAM item */
	omr_transfer_list downloads;
	omr_entry_list releases;

	uint64_t upload_size, download_size;

	omr_entry_list matches;	 /* for each item, its entry or NULL */
	omr_entry_list visited;	 /* the table's entries that the construct names */
	omr_entry_list privates; /* per-launch buffers: entries that no table holds */
};

/*
 * Replaces what `plan` held. On success the table is in between: the caller must commit or
 * abandon before it makes another plan. On failure the table is unchanged.
 */
bool omr_plan_make(struct omr_plan *plan, struct omr_table *table,
		   const struct omr_construct *construct, struct omr_error *err);

/* Frees the released entries, so only the plan's host addresses remain valid. */
void omr_plan_commit(struct omr_plan *plan, struct omr_table *table);
/* Puts the table back as it was. */
void omr_plan_abandon(struct omr_plan *plan, struct omr_table *table);

void omr_plan_free(struct omr_plan *plan);

static inline uint64_t omr_mapped_address_resolve(const struct omr_mapped_address *address)
{
	return address->entry ? omr_entry_translate(address->entry, address->host) : address->host;
}

#endif
