/* Numbers, sizes and durations as people write them. */
#ifndef OMR_CORE_UTIL_UNITS_H
#define OMR_CORE_UTIL_UNITS_H

#include <stdbool.h>
#include <stdint.h>

/* A whole decimal number of at most `limit`, with nothing else but surrounding spaces. */
bool omr_parse_number(const char *text, uint64_t limit, uint64_t *value);
/* As above, with an optional unit: 64K, 2 GiB. One too large to count gives UINT64_MAX. */
bool omr_parse_size(const char *text, uint64_t *bytes);

struct omr_size_text {
	char text[24];
};

/* "512 B", "1.5 GiB" */
struct omr_size_text omr_size_text(uint64_t bytes);

/* "250 ms", "1.5 s", "10 min", "2 h" */
struct omr_size_text omr_duration_text(uint64_t nanoseconds);

#endif
