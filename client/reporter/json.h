/* JSON values that the report and the trace share. Each gives NULL when memory runs out. */
#ifndef OMR_CLIENT_REPORTER_JSON_H
#define OMR_CLIENT_REPORTER_JSON_H

#include <jansson.h>
#include <stdint.h>

#include "core/util/source_location.h"

/* Enough for a day in nanoseconds, and too few to show a double's error. */
#define OMR_JSON_DIGITS JSON_REAL_PRECISION(15)

/* Empty gives null. In text that is not UTF-8, as a file's name need not be, bytes become \xNN. */
json_t *omr_json_string(const struct omr_short_string *string);

static inline json_t *omr_json_count(uint64_t count)
{
	return json_integer((json_int_t)count);
}

static inline json_t *omr_json_time(uint64_t nanoseconds, uint64_t unit)
{
	return json_real((double)nanoseconds / (double)unit);
}

#endif
