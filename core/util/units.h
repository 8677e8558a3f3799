/* Parses and formats numbers, sizes and durations as people write them. */
#ifndef OMR_CORE_UTIL_UNITS_H
#define OMR_CORE_UTIL_UNITS_H

#include <stdbool.h>
#include <stdint.h>

/* Parses a whole decimal number of at most `limit`. Only spaces may surround it. */
bool omr_parse_number(const char *text, uint64_t limit, uint64_t *value);
/* Parses a whole number with an optional unit, as in 64K or 2 GiB. Overflow gives UINT64_MAX. */
bool omr_parse_size(const char *text, uint64_t *bytes);

struct omr_size_text {
	char text[24];
};

/* Formats a size, as in "512 B" or "1.5 GiB". */
struct omr_size_text omr_size_text(uint64_t bytes);

/* Formats a duration, as in "250 ms", "1.5 s", "10 min" or "2 h". */
struct omr_size_text omr_duration_text(uint64_t nanoseconds);

#endif
