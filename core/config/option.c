#include "core/config/option.h"

#include <stdlib.h>
#include <string.h>

#include "core/config/endpoint.h"
#include "core/os/path.h"
#include "core/util/clock.h"
#include "core/util/text.h"
#include "core/util/units.h"

/* Durations are limited to ten years, so that adding one to the time cannot overflow. */
#define MAX_SECONDS (UINT64_C(10) * 365 * 24 * 3600)

bool omr_option_fail(const struct omr_option_value *value, const char *remedy,
		     struct omr_error *err)
{
	return omr_fail(err, OMR_ERR_INVALID, "%s%s is '%.200s'; %s", value->file ? "" : "--",
			value->option->name, value->text, remedy);
}

bool omr_option_flag(const struct omr_option_value *value, void *field, struct omr_error *err)
{
	(void)value, (void)err;
	*(bool *)field = true;
	return true;
}

bool omr_option_text(const struct omr_option_value *value, void *field, struct omr_error *err)
{
	(void)err;
	*(const char **)field = value->text;
	return true;
}

bool omr_option_path(const struct omr_option_value *value, void *field, struct omr_error *err)
{
	return omr_path_format(field, err, "%s", value->text);
}

bool omr_option_number(const struct omr_option_value *value, void *field, struct omr_error *err)
{
	return omr_parse_number(value->text, INT32_MAX, field) ||
	       omr_option_fail(value, "give a whole number", err);
}

bool omr_option_size(const struct omr_option_value *value, void *field, struct omr_error *err)
{
	return (omr_parse_size(value->text, field) && *(uint64_t *)field <= INT64_MAX) ||
	       omr_option_fail(value, "give a size such as 500M or 20GiB", err);
}

bool omr_option_duration(const struct omr_option_value *value, void *field, struct omr_error *err)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = {{"", 1}, {"ms", 0.001}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
	char *end;
	double count = strtod(value->text, &end);
	bool is_decimal =
		end > value->text && end == value->text + strspn(value->text, "0123456789.");

	end += strspn(end, " ");
	for (size_t i = 0; is_decimal && i < OMR_LENGTH(units); i++)
		if (strcmp(end, units[i].name) == 0 && count * units[i].seconds <= MAX_SECONDS) {
			*(uint64_t *)field = (uint64_t)(count * units[i].seconds * OMR_SECOND);
			return true;
		}
	return omr_option_fail(value, "give a number of seconds, or a time such as 10m or 2h", err);
}

bool omr_option_endpoint(const struct omr_option_value *value, void *field, struct omr_error *err)
{
	return omr_endpoint_parse(value->text, field, err);
}

const struct omr_option *omr_option_named(const struct omr_option *table, const char *name)
{
	while (table->name && strcmp(table->name, name) != 0)
		table++;
	return table->name ? table : NULL;
}

const struct omr_option *omr_option_resembling(const struct omr_option *table, const char *typed)
{
	while (table->name && !omr_text_resembles(typed, table->name))
		table++;
	return table->name ? table : NULL;
}

bool omr_option_repeated(const struct omr_option_value *value, void *field, struct omr_error *err)
{
	(void)value, (void)field, (void)err;
	return true;
}

const struct omr_option_value *omr_option_given(const omr_option_values *values, size_t offset)
{
	for (size_t i = 0; i < values->count; i++)
		if (values->at[i].option->offset == offset)
			return &values->at[i];
	return NULL;
}

bool omr_option_parse(const struct omr_option_value *value, void *options, struct omr_error *err)
{
	const struct omr_option *option = value->option;
	/* Zeroing leaves nothing of a longer default, so equal values have equal bytes. */
	void *field = memset((char *)options + option->offset, 0, option->size);

	if (option->type(value, field, err))
		return true;
	if (value->file)
		omr_error_prepend(err, "%s:%u: ", value->file, value->line);
	return false;
}

bool omr_options_parse(const struct omr_option *table, const omr_option_values *values,
		       void *options, struct omr_error *err)
{
	for (; table->name; table++) {
		const struct omr_option_value value = {table, .text = table->default_text};

		if (value.text && !omr_option_parse(&value, options, err))
			return false;
	}
	for (size_t i = 0; i < values->count; i++)
		if (!omr_option_parse(&values->at[i], options, err))
			return false;
	return true;
}

const char *omr_options_needing_restart(const struct omr_option *table, const void *a,
					const void *b)
{
	for (; table->name; table++)
		if (table->scope == OMR_OPTION_STATIC &&
		    memcmp((const char *)a + table->offset, (const char *)b + table->offset,
			   table->size) != 0)
			break;
	return table->name;
}
