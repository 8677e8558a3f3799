/*
 * Parses the compiler's strings that describe source code, which a binary has only with -g. Each
 * function accepts NULL, and returns an empty string for what is unknown.
 */
#ifndef OMR_CORE_UTIL_SOURCE_LOCATION_H
#define OMR_CORE_UTIL_SOURCE_LOCATION_H

/* Holds a string that is returned by value, so that a call can stand in an argument list. */
struct omr_short_string {
	char text[256];
};

/* Turns ";file;function;line;column;;" into "file:line:column", or "file" if it has no line. */
struct omr_short_string omr_source_location(const char *location);
/* Turns ";expression;file;line;column;;" into "expression". */
struct omr_short_string omr_source_expression(const char *name);
/* Turns ";expression;file;line;column;;" into "file:line:column". */
struct omr_short_string omr_source_declaration(const char *name);

#endif
