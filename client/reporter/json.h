/* Builds the JSON values of the report and the trace. A function returns NULL if out of memory. */
#ifndef OMR_CLIENT_REPORTER_JSON_H
#define OMR_CLIENT_REPORTER_JSON_H

#include <stdint.h>

#include "core/util/json.h"
#include "core/util/source_location.h"

/* 15 digits hold a day in nanoseconds, and hide a double's rounding error. */
#define OMR_JSON_DIGITS JSON_REAL_PRECISION(15)

/* Returns a JSON string, or null if the text is empty. */
static inline json_t *omr_json_string(const struct omr_short_string *string)
{
	return string->text[0] ? omr_json_text(string->text) : json_null();
}

static inline json_t *omr_json_count(uint64_t count)
{
	return json_integer((json_int_t)count);
}

static inline json_t *omr_json_time(uint64_t nanoseconds, uint64_t unit)
{
	return json_real((double)nanoseconds / (double)unit);
}

#endif
