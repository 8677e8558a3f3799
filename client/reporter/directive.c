#include "client/reporter/directive.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define FORTRAN_SENTINEL "!$omp"

/* Appends a line of a directive. Returns true if the next line continues it. */
static bool append_line(struct omr_text *directive, const char *line)
{
	const char *sentinel = strcasestr(line, FORTRAN_SENTINEL);
	const char *text = sentinel ? sentinel + strlen(FORTRAN_SENTINEL) : line;
	size_t length;

	text += strspn(text, " \t&");
	length = strcspn(text, sentinel ? "&!\r\n" : "\\\r\n");
	omr_text_append(directive, " %.*s", (int)length, text);
	return text[length] == (sentinel ? '&' : '\\');
}

struct omr_text omr_directive_read(const char *place)
{
	const char *colon = strchrnul(place, ':');
	struct omr_text path = omr_text_format("%.*s", (int)(colon - place), place),
			directive = {""};
	unsigned long number = *colon ? strtoul(colon + 1, NULL, 10) : 0;
	struct stat status;
	FILE *file = number && stat(path.text, &status) == 0 && S_ISREG(status.st_mode)
			     ? fopen(path.text, "re")
			     : NULL;
	char *line = NULL;
	size_t size = 0;

	for (unsigned long at = 1; file && getline(&line, &size, file) > 0; at++)
		if (at >= number && !append_line(&directive, line))
			break;
	free(line);
	if (file)
		fclose(file);
	return strcasestr(directive.text, "target") ? directive : (struct omr_text){""};
}

static bool is_in_name(char character)
{
	return isalnum((unsigned char)character) || character == '_';
}

/* Returns the next occurrence of a whole word, at `from` or later in `text`, or NULL. */
static const char *find_word(const char *text, const char *from, const char *word)
{
	for (; (from = strcasestr(from, word)); from++)
		if ((from == text || !is_in_name(from[-1])) && !is_in_name(from[strlen(word)]))
			return from;
	return NULL;
}

struct omr_text omr_directive_list(const struct omr_text *directive, const char *clause)
{
	struct omr_text list = {""};

	for (const char *at = directive->text; (at = find_word(directive->text, at, clause));) {
		const char *begin;

		at += strlen(clause);
		at += strspn(at, " \t");
		if (*at != '(')
			continue;
		begin = ++at;
		for (int depth = 1; *at && (depth += (*at == '(') - (*at == ')')); at++)
			continue;
		omr_text_append(&list, "%s%.*s", list.text[0] ? ", " : "", (int)(at - begin),
				begin);
	}
	return list;
}

bool omr_directive_list_has(const struct omr_text *list, const char *variable)
{
	const char *member = strrchr(variable, '>') ? strrchr(variable, '>') + 1 : variable;
	struct omr_text name = omr_text_format("%.*s", (int)strcspn(member, "[("), member);

	return name.text[0] && find_word(list->text, list->text, name.text);
}
