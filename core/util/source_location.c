#include "core/util/source_location.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
	FIELDS = 4
};

struct field {
	const char *text;
	int length;
};

static bool split(const char *description, struct field fields[FIELDS])
{
	const char *at = description;

	if (!at || strncmp(at, ";unknown;", strlen(";unknown;")) == 0)
		return false;
	for (int i = 0; i < FIELDS; i++) {
		if (*at++ != ';')
			return false;
		fields[i] = (struct field){at, (int)strcspn(at, ";")};
		at += fields[i].length;
	}
	return true;
}

static bool is_like_path(struct field field)
{
	return strcspn(field.text, "./") < (size_t)field.length;
}

/* Splits a variable's description. flang gives the file first, and clang the expression. */
static bool split_name(const char *name, struct field fields[FIELDS])
{
	struct field first;

	if (!split(name, fields))
		return false;
	first = fields[0];
	if (is_like_path(first) && !is_like_path(fields[1])) {
		fields[0] = fields[1];
		fields[1] = first;
	}
	return strncmp(fields[0].text, "unknown;", strlen("unknown;")) != 0;
}

static struct omr_short_string format_location(const struct field fields[FIELDS], int file)
{
	enum {
		LONGEST_PATH = 220 /* leaves room for the line; the end of a path is kept */
	};
	struct omr_short_string out = {""};
	int excess;

	if (fields[2].length == 0) {
		snprintf(out.text, sizeof(out.text), "%.*s", fields[file].length,
			 fields[file].text);
		return out;
	}
	excess = fields[file].length > LONGEST_PATH ? fields[file].length - LONGEST_PATH : 0;
	snprintf(out.text, sizeof(out.text), "%s%.*s:%.*s:%.*s", excess ? "..." : "",
		 fields[file].length - excess, fields[file].text + excess, fields[2].length,
		 fields[2].text, fields[3].length, fields[3].text);
	return out;
}

struct omr_short_string omr_source_location(const char *location)
{
	struct field fields[FIELDS];

	return split(location, fields) ? format_location(fields, 0) : (struct omr_short_string){""};
}

struct omr_short_string omr_source_declaration(const char *name)
{
	struct field fields[FIELDS];

	return split_name(name, fields) ? format_location(fields, 1)
					: (struct omr_short_string){""};
}

struct omr_short_string omr_source_expression(const char *name)
{
	struct omr_short_string expression = {""};
	struct field fields[FIELDS];

	if (split_name(name, fields))
		snprintf(expression.text, sizeof(expression.text), "%.*s", fields[0].length,
			 fields[0].text);
	return expression;
}
