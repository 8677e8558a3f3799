/* Parses an option's value as a size, a number or a duration. */
#include <stdlib.h>
#include <string.h>

#include "core/config/command.h"
#include "core/util/array.h"
#include "core/util/clock.h"
#include "core/util/units.h"

/* Durations are limited to ten years, so that adding one to the time cannot overflow. */
#define MAX_SECONDS (UINT64_C(10) * 365 * 24 * 3600)

static bool parse_duration(const char *text, uint64_t *nanoseconds)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = {{"", 1}, {"ms", 0.001}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
	size_t digits = strspn(text, "0123456789.");
	char *end;
	double count = strtod(text, &end);

	if (digits == 0 || end != text + digits)
		return false;
	end += strspn(end, " ");
	for (size_t i = 0; i < OMR_LENGTH(units); i++)
		if (strcmp(end, units[i].name) == 0 && count * units[i].seconds <= MAX_SECONDS) {
			*nanoseconds = (uint64_t)(count * units[i].seconds * OMR_SECOND);
			return true;
		}
	return false;
}

bool omr_option_size(const struct omr_arguments *arguments, const char *name, uint64_t *size,
		     struct omr_error *err)
{
	const char *text = omr_option_value(arguments, name);

	return !text || (omr_parse_size(text, size) && *size <= INT64_MAX) ||
	       omr_option_fail(arguments, name, "give a size such as 500M or 20GiB", err);
}

bool omr_option_number(const struct omr_arguments *arguments, const char *name, uint64_t *number,
		       struct omr_error *err)
{
	const char *text = omr_option_value(arguments, name);

	return !text || omr_parse_number(text, INT32_MAX, number) ||
	       omr_option_fail(arguments, name, "give a whole number", err);
}

bool omr_option_duration(const struct omr_arguments *arguments, const char *name,
			 uint64_t *nanoseconds, struct omr_error *err)
{
	const char *text = omr_option_value(arguments, name);

	return !text || parse_duration(text, nanoseconds) ||
	       omr_option_fail(arguments, name,
			       "give a number of seconds, or a time such as 10m or 2h", err);
}
