/* Command lines, as lists of words that no shell gets to interpret. */
#ifndef OMR_CORE_OS_ARGV_H
#define OMR_CORE_OS_ARGV_H

#include <stdio.h>

#include "core/util/array.h"

/* It owns its words. Unless it is empty, a NULL follows them, so `at` is an argv. */
typedef OMR_ARRAY(char *) omr_argv;

#define omr_argv_add(argv, err, ...) \
	omr_argv_add_list(argv, (const char *const[]){__VA_ARGS__, NULL}, err)

bool omr_argv_add_list(omr_argv *argv, const char *const *list, struct omr_error *err);
/* Adds the words of `text`, minding quotes and backslashes as a shell does. Nothing expands. */
bool omr_argv_split(omr_argv *argv, const char *text, struct omr_error *err);
/* Quoted for a POSIX shell. */
void omr_argv_print_word(FILE *out, const char *word);
/* A line that a POSIX shell reads as exactly these words. The caller frees it. */
char *omr_argv_quote(const omr_argv *argv, struct omr_error *err);
void omr_argv_free(omr_argv *argv);

#endif
