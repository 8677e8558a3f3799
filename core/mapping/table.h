/*
 * The present table: which host ranges have a copy on one device, and which pointers inside them
 * are attached. Host addresses belong to the client and serve only as keys; nothing here
 * dereferences them. The caller provides any locking.
 */
#ifndef OMR_CORE_MAPPING_TABLE_H
#define OMR_CORE_MAPPING_TABLE_H

#include "core/util/error.h"
#include "core/util/ranges.h"

enum omr_origin {
	OMR_ORIGIN_MAPPED,     /* made by a map clause; removed when its counts reach zero */
	OMR_ORIGIN_IMPLIED,    /* a pointer mapped only with its pointee, and removed with it */
	OMR_ORIGIN_DECLARED,   /* a declare target variable; has no counts */
	OMR_ORIGIN_FUNCTION,   /* an indirect function, as one byte; has no counts */
	OMR_ORIGIN_ASSOCIATED, /* made by omp_target_associate_ptr; has no counts */
};

struct omr_entry {
	struct omr_range host;
	uint64_t base;	 /* the address of the variable that the range is a section of */
	uint64_t device; /* host.begin on the device; 0 until allocated or, in a mirror, learnt */
	uint64_t serial; /* never reused, unlike the address */
	enum omr_origin origin;
	uint32_t image;		      /* the image that declared the entry, or 0 */
	struct omr_ranges duplicates; /* what other images declare at the same host range */
	uint64_t references, holds;
	const char *name, *location; /* as in the item and the construct that made it */

	/* Records what the plan in progress has done to the entry, so that it can be undone. */
	struct omr_entry_visit {
		uint64_t plan;
		uint64_t references, holds; /* the counts before the plan */
		bool created, counted, held, leaving;
	} visit;
};

/* Records a pointer whose device copy holds a device address. Transfers overwrite neither copy. */
struct omr_attachment {
	struct omr_range host;
	uint64_t pointee; /* the serial of the entry it points into */
	uint64_t value;	  /* the host pointer that it stands for */
};

/* Holds one device's entries and attachments. A zeroed table is empty. */
struct omr_table {
	struct omr_ranges entries, attachments;
	uint64_t serials, plans;
};

/* Adds an entry with counts of zero. Fails if the range is empty, wraps, or overlaps an entry. */
bool omr_table_insert(struct omr_table *table, uint64_t begin, uint64_t size,
		      enum omr_origin origin, struct omr_entry **out, struct omr_error *err);
/* Frees the entry and the attachments inside it. */
void omr_table_remove(struct omr_table *table, struct omr_entry *entry);

/* Returns the entry that contains the address, or NULL. */
struct omr_entry *omr_table_containing(const struct omr_table *table, uint64_t address);
/* Returns the last entry that begins at or before the address, or NULL. */
struct omr_entry *omr_table_up_to(const struct omr_table *table, uint64_t address);
/* Returns the first entry that overlaps the range, or NULL. */
struct omr_entry *omr_table_overlapping(const struct omr_table *table, uint64_t begin,
					uint64_t size);
/* Returns the entry with the pointer in its range, or between its base and its range; or NULL. */
struct omr_entry *omr_table_pointee(const struct omr_table *table, uint64_t pointer);
/* Returns the next entry in address order, or NULL. Given NULL, returns the first entry. */
struct omr_entry *omr_table_next(const struct omr_table *table, struct omr_entry *entry);

/*
 * Adds a variable or function of an image. `device` is 0 in a mirror. Several images may declare
 * the same one, such as an inline variable. The entry then stands for the first image's copy until
 * that is undeclared, and then for the copy of the lowest-numbered image.
 */
bool omr_table_declare(struct omr_table *table, uint32_t image, enum omr_origin origin,
		       const struct omr_range *host, uint64_t device, const char *name,
		       struct omr_error *err);
/* Removes what the image declared at that host address, if anything. */
void omr_table_undeclare(struct omr_table *table, uint32_t image, uint64_t host);

/* Adds an entry for omp_target_associate_ptr. Repeating an association changes nothing. */
bool omr_table_associate(struct omr_table *table, uint64_t host, uint64_t size, uint64_t device,
			 struct omr_error *err);
bool omr_table_disassociate(struct omr_table *table, uint64_t host, struct omr_error *err);

static inline bool omr_entry_is_counted(const struct omr_entry *entry)
{
	return entry->origin == OMR_ORIGIN_MAPPED || entry->origin == OMR_ORIGIN_IMPLIED;
}

static inline bool omr_entry_covers(const struct omr_entry *entry, uint64_t begin, uint64_t size)
{
	return begin >= entry->host.begin && begin <= entry->host.end &&
	       size <= entry->host.end - begin;
}

/* Returns the device address for `host`, which may be outside the range, as a section's base is. */
static inline uint64_t omr_entry_translate(const struct omr_entry *entry, uint64_t host)
{
	return entry->device + (host - entry->host.begin);
}

#endif
