#include "core/util/json.h"

#include <stdlib.h>
#include <string.h>

json_t *omr_json_text(const char *text)
{
	json_t *string = json_string(text);
	char *spelt, *end;

	if (string || !(spelt = end = malloc(4 * strlen(text) + 1)))
		return string;
	for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
		end += snprintf(end, sizeof("\\xff"), *byte < 0x80 ? "%c" : "\\x%02x", *byte);
	string = json_stringn(spelt, (size_t)(end - spelt));
	free(spelt);
	return string;
}

json_t *omr_json_append(json_t *array, json_t *element)
{
	if (json_array_append_new(array, element) == 0)
		return array;
	json_decref(array);
	return NULL;
}

bool omr_json_print(json_t *value, struct omr_error *err)
{
	if (!value)
		return omr_fail_memory(err);
	json_dumpf(value, stdout, JSON_INDENT(2));
	putchar('\n');
	json_decref(value);
	return true;
}
