#include "client/reporter/json.h"

#include <stdio.h>

json_t *omr_json_string(const struct omr_short_string *phrase)
{
	json_t *valid = phrase->text[0] ? json_string(phrase->text) : json_null();
	char spelt[4 * sizeof(phrase->text)], *end = spelt;

	if (valid)
		return valid;
	for (const unsigned char *byte = (const unsigned char *)phrase->text; *byte; byte++)
		end += snprintf(end, sizeof("\\xff"), *byte < 0x80 ? "%c" : "\\x%02x", *byte);
	return json_string(spelt);
}
