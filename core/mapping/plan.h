/*
 * The mapping engine: turns a present table and a construct into a plan, or an error.
 *
 * The worker carries a plan out. The library makes the same plan from its mirror of the table, to
 * learn which host bytes are transferred. So a plan depends on nothing but host addresses, and the
 * rules (docs/mapping.md) are part of the protocol.
 */
#ifndef OMR_CORE_MAPPING_PLAN_H
#define OMR_CORE_MAPPING_PLAN_H

#include "core/mapping/construct.h"
#include "core/mapping/table.h"
#include "core/util/array.h"

/* Holds a host address and the entry that translates it. Without an entry, it is not translated. */
struct omr_mapped_address {
	struct omr_entry *entry;
	uint64_t host;
};

struct omr_transfer {
	struct omr_entry *entry;
	struct omr_span host;
	size_t item; /* the first of the construct's items that it serves */
};

struct omr_pointer_write {
	struct omr_mapped_address pointer, value;
	/* These undo the write. `attachment` may be NULL; a new one has an `old_pointee` of 0. */
	struct omr_attachment *attachment;
	uint64_t old_pointee, old_value;
};

typedef OMR_ARRAY(struct omr_entry *) omr_entry_list;
typedef OMR_ARRAY(struct omr_transfer) omr_transfer_list;
typedef OMR_ARRAY(struct omr_mapped_address) omr_mapped_address_list;

/* Lists a construct's steps, in the order that they are carried out. A zeroed plan is empty. */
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
 * Plans the construct, replacing what `plan` held. On success the table is partly updated, so the
 * caller must commit or abandon before it makes another plan. On failure the table is unchanged.
 */
bool omr_plan_make(struct omr_plan *plan, struct omr_table *table,
		   const struct omr_construct *construct, struct omr_error *err);

/* Finishes updating the table. Frees the released entries, so only host addresses stay valid. */
void omr_plan_commit(struct omr_plan *plan, struct omr_table *table);
/* Restores the table to its state before omr_plan_make(). */
void omr_plan_abandon(struct omr_plan *plan, struct omr_table *table);

/* Frees what the plan holds. It must be zeroed before it is used again. */
void omr_plan_free(struct omr_plan *plan);

static inline uint64_t omr_mapped_address_resolve(const struct omr_mapped_address *address)
{
	return address->entry ? omr_entry_translate(address->entry, address->host) : address->host;
}

#endif
