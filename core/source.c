#include "core/source.h"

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

struct omr_phrase omr_source_place(const char *location)
{
	enum {
		LONGEST_PATH = 220 /* leaves room for the line; a path's end says the most */
	};
	struct omr_phrase place = {""};
	struct field fields[FIELDS];
	int excess;

	if (!split(location, fields))
		return place;
	excess = fields[0].length > LONGEST_PATH ? fields[0].length - LONGEST_PATH : 0;
	snprintf(place.text, sizeof(place.text), "%s%.*s:%.*s:%.*s", excess ? "..." : "",
		 fields[0].length - excess, fields[0].text + excess, fields[2].length,
		 fields[2].text, fields[3].length, fields[3].text);
	return place;
}

struct omr_phrase omr_source_expression(const char *name)
{
	struct omr_phrase expression = {""};
	struct field fields[FIELDS];

	if (split(name, fields))
		snprintf(expression.text, sizeof(expression.text), "%.*s", fields[0].length,
			 fields[0].text);
	return expression;
}
