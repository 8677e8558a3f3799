#include "client/reporter/json.h"

#include <stdio.h>

json_t *omr_json_string(const struct omr_short_string *string)
{
	json_t *valid = string->text[0] ? json_string(string->text) : json_null();
	char spelt[4 * sizeof(string->text)], *end = spelt;

	if (valid)
		return valid;
	for (const unsigned char *byte = (const unsigned char *)string->text; *byte; byte++)
		end += snprintf(end, sizeof("\\xff"), *byte < 0x80 ? "%c" : "\\x%02x", *byte);
	return json_string(spelt);
}
