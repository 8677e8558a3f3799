#include "core/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/array.h"
#include "core/clock.h"
#include "core/files.h"

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

/* Saturates. Gives what follows the digits, or NULL if there are none. */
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

static bool is_control(const unsigned char *text, size_t at, size_t length)
{
	/* C1 controls, as UTF-8 writes them, work on terminals too. */
	if (text[at] == 0xc2)
		return at + 1 < length && text[at + 1] < 0xa0;
	if (text[at] >= 0x80)
		return at > 0 && text[at - 1] == 0xc2 && text[at] < 0xa0;
	return text[at] < ' ' || text[at] == 0x7f;
}

void omr_text_escape(char *out, size_t size, const char *text, size_t length)
{
	static const char digits[] = "0123456789abcdef";
	const unsigned char *bytes = (const unsigned char *)text;
	size_t used = 0;

	for (size_t i = 0; i < length; i++) {
		bool control = is_control(bytes, i, length);

		if (used + (control ? 4 : 1) >= size)
			break;
		if (control) {
			out[used++] = '\\';
			out[used++] = 'x';
			out[used++] = digits[bytes[i] >> 4];
			out[used++] = digits[bytes[i] & 15];
		} else {
			out[used++] = text[i];
		}
	}
	out[used] = '\0';
}

void omr_say(const char *prefix, const char *text)
{
	do {
		size_t length = strcspn(text, "\n"), used;
		char line[2048];

		omr_text_escape(line, sizeof(line) / 2, prefix, strlen(prefix));
		used = strlen(line);
		omr_text_escape(line + used, sizeof(line) - used, text, length);
		used = strlen(line);
		line[used] = '\n';
		omr_write_all(2, line, used + 1);
		text += length + (text[length] == '\n');
	} while (*text);
}

bool omr_text_resembles(const char *typed, const char *candidate)
{
	size_t length = strlen(candidate), typed_length = strlen(typed);
	uint64_t distance[64];

	if (length >= OMR_LENGTH(distance))
		return false;
	if (typed_length >= 3 && strncasecmp(typed, candidate, typed_length) == 0)
		return true;
	/* Levenshtein's distance, one row at a time. */
	for (size_t j = 0; j <= length; j++)
		distance[j] = j;
	for (size_t i = 0; i < typed_length; i++) {
		uint64_t diagonal = distance[0]++;

		for (size_t j = 1; j <= length; j++) {
			uint64_t replaced =
				diagonal + (strncasecmp(typed + i, candidate + j - 1, 1) != 0);

			diagonal = distance[j];
			distance[j] = omr_min(replaced, omr_min(distance[j], distance[j - 1]) + 1);
		}
	}
	return distance[length] <= (length > 4 ? 2 : 1);
}
