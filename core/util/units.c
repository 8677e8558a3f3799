#include "core/util/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/util/array.h"
#include "core/util/clock.h"

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

/* Parses digits, saturating on overflow. Returns what follows, or NULL if there are none. */
static const char *read_digits(const char *text, uint64_t *value)
{
	text = skip_spaces(text);
	if (!isdigit((unsigned char)*text))
		return NULL;
	for (*value = 0; isdigit((unsigned char)*text); text++)
		if (__builtin_mul_overflow(*value, 10, value) ||
		    __builtin_add_overflow(*value, *text - '0', value))
			*value = UINT64_MAX;
	return skip_spaces(text);
}

bool omr_parse_number(const char *text, uint64_t limit, uint64_t *value)
{
	uint64_t number;
	const char *rest = read_digits(text, &number);

	if (!rest || *rest || number > limit)
		return false;
	*value = number;
	return true;
}

bool omr_parse_size(const char *text, uint64_t *bytes)
{
	static const char units[] = "KMGT";
	uint64_t number, scale = 1;
	const char *rest = read_digits(text, &number), *unit;

	if (!rest)
		return false;
	if (*rest && (unit = strchr(units, toupper((unsigned char)*rest)))) {
		scale <<= 10 * (unit - units + 1);
		rest += strncasecmp(rest + 1, "iB", 2) == 0 ? 2 : 1;
	}
	if (*rest == 'B' || *rest == 'b')
		rest++;
	if (*skip_spaces(rest))
		return false;
	if (__builtin_mul_overflow(number, scale, bytes))
		*bytes = UINT64_MAX;
	return true;
}

static struct omr_size_text quantity(uint64_t whole, uint64_t tenths, const char *unit)
{
	struct omr_size_text out;

	if (tenths)
		snprintf(out.text, sizeof(out.text), "%" PRIu64 ".%" PRIu64 " %s", whole, tenths,
			 unit);
	else
		snprintf(out.text, sizeof(out.text), "%" PRIu64 " %s", whole, unit);
	return out;
}

struct omr_size_text omr_size_text(uint64_t bytes)
{
	static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
	unsigned unit = 0;
	uint64_t tenths = 0;

	for (; bytes >= 1024; unit++) {
		tenths = bytes % 1024 * 10 / 1024;
		bytes /= 1024;
	}
	return quantity(bytes, tenths, units[unit]);
}

struct omr_size_text omr_duration_text(uint64_t nanoseconds)
{
	static const struct {
		uint64_t length;
		const char *name;
	} units[] = {{OMR_MILLISECOND, "ms"},
		     {OMR_SECOND, "s"},
		     {60 * OMR_SECOND, "min"},
		     {3600 * OMR_SECOND, "h"}};
	size_t unit = 0;

	while (unit + 1 < OMR_LENGTH(units) && nanoseconds >= units[unit + 1].length)
		unit++;
	return quantity(nanoseconds / units[unit].length,
			unit ? nanoseconds % units[unit].length * 10 / units[unit].length : 0,
			units[unit].name);
}
