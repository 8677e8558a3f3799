/*
 * An ordered set of address ranges that never overlap. Ranges are embedded in their owners, so the
 * set allocates nothing. It never dereferences an address.
 */
#ifndef OMR_CORE_UTIL_RANGES_H
#define OMR_CORE_UTIL_RANGES_H

#include <bsd/sys/tree.h>
#include <stdbool.h>
#include <stdint.h>

struct omr_range {
	uint64_t begin, end; /* begin < end */
	RB_ENTRY(omr_range) node;
};

/* Makes a range that holds only `key` (below UINT64_MAX), so that a set can serve as a map. */
#define OMR_RANGE_KEY(key) ((struct omr_range){.begin = (key), .end = (key) + 1})

/* Holds a set of ranges. A zeroed set is empty. */
RB_HEAD(omr_ranges, omr_range);

/* Adds the range. Returns false if it overlaps one in the set. */
bool omr_ranges_insert(struct omr_ranges *set, struct omr_range *range);
void omr_ranges_remove(struct omr_ranges *set, struct omr_range *range);

/* Returns the range that contains the address, or NULL. */
struct omr_range *omr_ranges_containing(const struct omr_ranges *set, uint64_t address);
/* Returns the first range that ends after the address, or NULL. */
struct omr_range *omr_ranges_from(const struct omr_ranges *set, uint64_t address);
/* Returns the last range that begins at or before the address, or NULL. */
struct omr_range *omr_ranges_up_to(const struct omr_ranges *set, uint64_t address);
struct omr_range *omr_ranges_next(struct omr_range *range);

#endif
