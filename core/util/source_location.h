/* The compiler's descriptions of source code, which a binary has only if it was built with -g. */
#ifndef OMR_CORE_UTIL_SOURCE_LOCATION_H
#define OMR_CORE_UTIL_SOURCE_LOCATION_H

/* Returned by value, so that a call can stand in an argument list. Empty means unknown. */
struct omr_short_string {
	char text[256];
};

/*
 * ";file;function;line;column;;" gives "file:line:column", or without a line just "file". Each
 * function accepts NULL.
 */
struct omr_short_string omr_source_location(const char *location);
/* ";expression;file;line;column;;" gives "expression". */
struct omr_short_string omr_source_expression(const char *name);
/* The same gives "file:line:column". */
struct omr_short_string omr_source_declaration(const char *name);

#endif
