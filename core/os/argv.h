/* Builds command lines as lists of words, and splits or quotes them as a POSIX shell would. */
#ifndef OMR_CORE_OS_ARGV_H
#define OMR_CORE_OS_ARGV_H

#include <stdio.h>

#include "core/util/array.h"

/* Owns a list of words. Unless the list is empty, a NULL follows them, so `at` suits execv(). */
typedef OMR_ARRAY(char *) omr_argv;

#define omr_argv_add(argv, err, ...) \
	omr_argv_add_list(argv, (const char *const[]){__VA_ARGS__, NULL}, err)

bool omr_argv_add_list(omr_argv *argv, const char *const *list, struct omr_error *err);
/* Adds the words of `text`, treating quotes and backslashes as a shell does. Nothing expands. */
bool omr_argv_split(omr_argv *argv, const char *text, struct omr_error *err);
/* Prints the word, quoted for a POSIX shell. */
void omr_argv_print_word(FILE *out, const char *word);
/* Returns a line that a POSIX shell reads as exactly these words, or NULL. The caller frees it. */
char *omr_argv_quote(const omr_argv *argv, struct omr_error *err);
void omr_argv_free(omr_argv *argv);

#endif
