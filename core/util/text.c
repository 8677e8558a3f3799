#include "core/util/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/util/array.h"

struct omr_text omr_text_format(const char *format, ...)
{
	struct omr_text text;
	va_list args;

	va_start(args, format);
	vsnprintf(text.text, sizeof(text.text), format, args);
	va_end(args);
	return text;
}

void omr_text_append(struct omr_text *text, const char *format, ...)
{
	size_t used = strlen(text->text);
	va_list args;

	va_start(args, format);
	vsnprintf(text->text + used, sizeof(text->text) - used, format, args);
	va_end(args);
}

static bool is_control(const unsigned char *text, size_t at, size_t length)
{
	/* Terminals also act on C1 controls, which UTF-8 writes as two bytes. */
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

struct omr_text omr_text_escaped(const char *text)
{
	struct omr_text escaped;

	omr_text_escape(escaped.text, sizeof(escaped.text), text, strlen(text));
	return escaped;
}

bool omr_text_resembles(const char *typed, const char *candidate)
{
	size_t length = strlen(candidate), typed_length = strlen(typed);
	uint64_t distance[64];

	if (length >= OMR_LENGTH(distance))
		return false;
	if (typed_length >= 3 && strncasecmp(typed, candidate, typed_length) == 0)
		return true;
	/* Compute the Levenshtein distance, one row at a time. */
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
