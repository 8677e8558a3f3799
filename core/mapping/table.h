/*
 * The present table: which host ranges have a copy on one device, and which
 * pointers inside them are attached.
 *
 * Host addresses belong to the client and serve only as keys; nothing here
 * dereferences them. The caller provides any locking.
 */
#ifndef OMR_CORE_MAPPING_TABLE_H
#define OMR_CORE_MAPPING_TABLE_H

#include "core/util/error.h"
#include "core/util/ranges.h"

enum omr_origin {
	OMR_ORIGIN_MAPPED,   /* by a map clause; goes when its counts reach zero */
	OMR_ORIGIN_IMPLIED,  /* a pointer that only its pointee's map brought; goes with the pointee
			      */
	OMR_ORIGIN_DECLARED, /* a declare target variable; this and the rest ignore their counts */
	OMR_ORIGIN_FUNCTION, /* an indirect function, as one byte */
	OMR_ORIGIN_ASSOCIATED, /* by omp_target_associate_ptr */
};

struct omr_entry {
	struct omr_range host;
	uint64_t base;	 /* of the variable that the range is a section of */
	uint64_t device; /* of host.begin; 0 until it is allocated or, in a mirror, learnt */
	uint64_t serial; /* never reused, unlike the address */
	enum omr_origin origin;
	uint32_t image;		      /* that declared it, or 0 */
	struct omr_ranges duplicates; /* what other images declare at the same host range */
	uint64_t references, holds;
	const char *name, *location; /* as in the item and the construct that made it */

	/* What the plan in progress has done to it. */
	struct omr_entry_visit {
		uint64_t plan;
		uint64_t references, holds; /* as they were before */
		bool created, counted, held, leaving;
	} visit;
};

/* A pointer whose device copy points into the device. No copy overwrites it, on either side. */
struct omr_attachment {
	struct omr_range host;
	uint64_t pointee; /* the serial of the entry it points into */
	uint64_t value;	  /* the host pointer that it stands for */
};

/* All zero is empty. */
struct omr_table {
	struct omr_ranges entries, attachments;
	uint64_t serials, plans;
};

void omr_table_clear(struct omr_table *table);

/* Fails if the range is empty, wraps, or overlaps an entry. The counts start at zero. */
bool omr_table_insert(struct omr_table *table, uint64_t begin, uint64_t size,
		      enum omr_origin origin, struct omr_entry **out, struct omr_error *err);
/* Frees the entry and the attachments inside it. */
void omr_table_remove(struct omr_table *table, struct omr_entry *entry);

/* Each of these returns NULL if there is no such entry. */
struct omr_entry *omr_table_containing(const struct omr_table *table, uint64_t address);
/* The last entry that begins at or before the address. */
struct omr_entry *omr_table_up_to(const struct omr_table *table, uint64_t address);
/* The first entry that overlaps the range. */
struct omr_entry *omr_table_overlapping(const struct omr_table *table, uint64_t begin,
					uint64_t size);
/* As `containing`, but also matches between a neighbouring entry's base and its range. */
struct omr_entry *omr_table_pointee(const struct omr_table *table, uint64_t pointer);
/* In address order; after NULL comes the first. */
struct omr_entry *omr_table_next(const struct omr_table *table, struct omr_entry *entry);

/*
 * Enters a variable or function of an image. Several images may declare the same one, as they do
 * an inline variable: the first keeps it until it is forgotten, and then the lowest-numbered.
 * `device` is 0 in a mirror.
 */
bool omr_table_declare(struct omr_table *table, uint32_t image, enum omr_origin origin,
		       const struct omr_range *host, uint64_t device, const char *name,
		       struct omr_error *err);
/* Takes back what the image declared at that host address, if anything. */
void omr_table_undeclare(struct omr_table *table, uint32_t image, uint64_t host);

/* Repeating an association changes nothing. */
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

/* Works for addresses outside the range too, as a section's base is. */
static inline uint64_t omr_entry_translate(const struct omr_entry *entry, uint64_t host)
{
	return entry->device + (host - entry->host.begin);
}

#endif
