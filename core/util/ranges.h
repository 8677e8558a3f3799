/*
 * An ordered set of address ranges that never overlap. Ranges are embedded in
 * their owners, so the set allocates nothing, and nothing is dereferenced.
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

/* All zero is empty. */
RB_HEAD(omr_ranges, omr_range);

/* Fails if the range overlaps one in the set. */
bool omr_ranges_insert(struct omr_ranges *set, struct omr_range *range);
void omr_ranges_remove(struct omr_ranges *set, struct omr_range *range);

/* Each of these returns NULL if there is no such range. */
struct omr_range *omr_ranges_containing(const struct omr_ranges *set, uint64_t address);
/* The first range that ends after the address. */
struct omr_range *omr_ranges_from(const struct omr_ranges *set, uint64_t address);
/* The last range that begins at or before the address. */
struct omr_range *omr_ranges_up_to(const struct omr_ranges *set, uint64_t address);
struct omr_range *omr_ranges_next(struct omr_range *range);

#endif
