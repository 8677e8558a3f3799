#include "core/util/ranges.h"

#include <stddef.h>

/* Orders ranges by address. Overlapping ranges compare equal, which makes an insertion fail. */
static int compare(const struct omr_range *a, const struct omr_range *b)
{
	if (a->end <= b->begin)
		return -1;
	return a->begin >= b->end;
}

/* NOLINTNEXTLINE: the analyser cannot follow the tree's invariants. */
RB_GENERATE_INTERNAL(omr_ranges, omr_range, node, compare, __attribute__((unused)) static)

bool omr_ranges_insert(struct omr_ranges *set, struct omr_range *range)
{
	return !RB_INSERT(omr_ranges, set, range);
}

void omr_ranges_remove(struct omr_ranges *set, struct omr_range *range)
{
	RB_REMOVE(omr_ranges, set, range);
}

struct omr_range *omr_ranges_containing(const struct omr_ranges *set, uint64_t address)
{
	struct omr_range *range = omr_ranges_from(set, address);

	return range && range->begin <= address ? range : NULL;
}

struct omr_range *omr_ranges_from(const struct omr_ranges *set, uint64_t address)
{
	struct omr_range *found = NULL;

	for (struct omr_range *at = RB_ROOT(set); at;) {
		if (at->end <= address) {
			at = RB_RIGHT(at, node);
			continue;
		}
		found = at;
		at = at->begin <= address ? NULL : RB_LEFT(at, node);
	}
	return found;
}

struct omr_range *omr_ranges_up_to(const struct omr_ranges *set, uint64_t address)
{
	struct omr_range *found = NULL;

	for (struct omr_range *at = RB_ROOT(set); at;) {
		if (at->begin > address) {
			at = RB_LEFT(at, node);
			continue;
		}
		found = at;
		at = RB_RIGHT(at, node);
	}
	return found;
}

struct omr_range *omr_ranges_next(struct omr_range *range)
{
	return RB_NEXT(omr_ranges, NULL, range);
}
