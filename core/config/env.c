#include "core/config/env.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/util/units.h"

const char *omr_env_get(const char *variable)
{
	const char *value = getenv(variable);

	if (value)
		value += strspn(value, " \t\r\n");
	return value && *value ? value : NULL;
}

bool omr_env_equals(const char *value, const char *word)
{
	size_t length = strlen(word);

	return strncasecmp(value, word, length) == 0 &&
	       !value[length + strspn(value + length, " \t\r\n")];
}

bool omr_env_choice(const char *variable, const char *const *words, unsigned *choice,
		    struct omr_error *err)
{
	const char *value = omr_env_get(variable);

	for (*choice = 0; words[*choice]; ++*choice)
		if (!value || omr_env_equals(value, words[*choice]))
			return true;
	omr_error_set(err, OMR_ERR_INVALID, "%s is '%.100s'; set it to", variable, value);
	for (size_t i = 0; words[i]; i++)
		omr_error_append(err, "%s %s", i == 0 ? "" : words[i + 1] ? "," : " or", words[i]);
	return false;
}

bool omr_env_size(const char *variable, uint64_t *size, struct omr_error *err)
{
	const char *value = omr_env_get(variable);

	return !value || omr_parse_size(value, size) ||
	       omr_fail(err, OMR_ERR_INVALID,
			"%s is '%.100s'; set it to a number of bytes, such as 16384 or 16K",
			variable, value);
}

bool omr_env_count(const char *variable, uint64_t *count, struct omr_error *err)
{
	const char *value = omr_env_get(variable);

	return !value || omr_parse_number(value, INT32_MAX, count) ||
	       omr_fail(err, OMR_ERR_INVALID, "%s is '%.100s'; set it to a whole number, such as 4",
			variable, value);
}

bool omr_env_bits(const char *variable, uint64_t *bits, struct omr_error *err)
{
	const char *value = omr_env_get(variable);
	char *end;

	if (!value)
		return true;
	*bits = (uint32_t)strtoll(value, &end, strncasecmp(value, "0x", 2) == 0 ? 16 : 10);
	return omr_env_equals(end, "") ||
	       omr_fail(err, OMR_ERR_INVALID,
			"%s is '%.100s'; set it to a sum of bits, or -1 for all", variable, value);
}
