/* Helpers for fixed and growing arrays, and for the arithmetic of their sizes. */
#ifndef OMR_CORE_UTIL_ARRAY_H
#define OMR_CORE_UTIL_ARRAY_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "core/util/error.h"

#define OMR_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define OMR_CONTAINER(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

/* Declares a growing array. A zeroed one is empty, and free(array.at) releases it. */
#define OMR_ARRAY(type)                                                    \
	struct {                                                           \
		type *at; /* NOLINT(bugprone-macro-parentheses): a type */ \
		size_t count, capacity;                                    \
	}

/* Makes room for `more` further elements, which may move the existing ones. */
#define omr_array_reserve(array, more, err)                                        \
	((array)->capacity - (array)->count >= (more) ||                           \
	 omr_array_grow(&(array)->at, &(array)->capacity, (array)->count + (more), \
			sizeof(__typeof__(*(array)->at)), err))

#define omr_array_push(array, value, err)    \
	(omr_array_reserve(array, 1, err) && \
	 ((array)->at[(array)->count] = (value), (array)->count += 1, true))

/* These call qsort() and bsearch(), which may not be given an empty array's NULL. */
#define omr_array_sort(array, compare)                                                           \
	((array)->count                                                                          \
		 ? qsort((array)->at, (array)->count, sizeof(__typeof__(*(array)->at)), compare) \
		 : (void)0)
#define omr_array_search(array, key, compare)                                \
	((array)->count ? bsearch(key, (array)->at, (array)->count,          \
				  sizeof(__typeof__(*(array)->at)), compare) \
			: NULL)

bool omr_array_grow(void *elements, size_t *capacity, size_t wanted, size_t element_size,
		    struct omr_error *err);

static inline uint64_t omr_min(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t omr_max(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* Rounds `value` up to a multiple of `alignment`, which must be a power of two. */
static inline uint64_t omr_align_up(uint64_t value, uint64_t alignment)
{
	return (value + alignment - 1) & ~(alignment - 1);
}

#endif
