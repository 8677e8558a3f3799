/* Reads the clauses of an OpenMP directive, in C, C++ or free-form Fortran, from its source file.
 */
#ifndef OMR_CLIENT_REPORTER_DIRECTIVE_H
#define OMR_CLIENT_REPORTER_DIRECTIVE_H

#include <stdbool.h>

#include "core/util/text.h"

/* Returns the directive at FILE:LINE[:COLUMN] as one line, or "" if it cannot be read from here. */
struct omr_text omr_directive_read(const char *place);
/* Returns the variables of every clause of that name, separated by commas. */
struct omr_text omr_directive_list(const struct omr_text *directive, const char *clause);
/* Returns true if a variable, or a section of it, is in such a list. */
bool omr_directive_list_has(const struct omr_text *list, const char *variable);

#endif
