#include "core/os/argv.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

bool omr_argv_add_list(omr_argv *argv, const char *const *list, struct omr_error *err)
{
	for (; *list; list++) {
		if (!omr_array_reserve(argv, 2, err))
			return false;
		argv->at[argv->count] = strdup(*list);
		if (!argv->at[argv->count])
			return omr_fail_memory(err);
		argv->at[++argv->count] = NULL;
	}
	return true;
}

static bool is_escape(const char *at, char quote)
{
	return at[0] == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1])));
}

/* Copies one word, unquoted. Returns the text after it, or NULL if a quote is left open. */
static const char *read_word(const char *at, char *word)
{
	char quote = 0;

	for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
		if (is_escape(at, quote))
			*word++ = *++at;
		else if (*at == quote)
			quote = 0;
		else if (!quote && strchr("'\"", *at))
			quote = *at;
		else
			*word++ = *at;
	}
	*word = '\0';
	return quote ? NULL : at;
}

bool omr_argv_split(omr_argv *argv, const char *text, struct omr_error *err)
{
	char *word = malloc(strlen(text) + 1);
	bool ok = word || omr_fail_memory(err);

	for (const char *at = text; ok && *(at += strspn(at, BLANKS));) {
		at = read_word(at, word);
		ok = at ? omr_argv_add(argv, err, word)
			: omr_fail(err, OMR_ERR_INVALID, "a quote is not closed in: %.500s", text);
	}
	free(word);
	return ok;
}

void omr_argv_print_word(FILE *out, const char *word)
{
	fputc('\'', out);
	for (; *word; word++)
		if (*word == '\'')
			fputs("'\\''", out);
		else
			fputc(*word, out);
	fputc('\'', out);
}

char *omr_argv_quote(const omr_argv *argv, struct omr_error *err)
{
	char *line = NULL;
	size_t size;
	FILE *out = open_memstream(&line, &size);

	for (size_t i = 0; out && i < argv->count; i++) {
		fputc(' ', out);
		omr_argv_print_word(out, argv->at[i]);
	}
	if (out)
		fputc('\n', out);
	if (out && fclose(out) == 0)
		return line;
	free(line);
	omr_error_set(err, OMR_ERR_NO_MEMORY, "out of memory");
	return NULL;
}

void omr_argv_free(omr_argv *argv)
{
	for (size_t i = 0; i < argv->count; i++)
		free(argv->at[i]);
	free((void *)argv->at);
	*argv = (omr_argv){0};
}
