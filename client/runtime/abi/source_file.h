/*
 * Finds the program's source files, and reads single lines. Each function takes a string of
 * clang's, as described in core/util/source_location.h. It returns the line with its continuations
 * and without comments, for the caller to free, or NULL if the line cannot be read.
 */
#ifndef OMR_CLIENT_RUNTIME_ABI_SOURCE_FILE_H
#define OMR_CLIENT_RUNTIME_ABI_SOURCE_FILE_H

/* Reads the directive at a construct's location. */
char *omr_source_file_read_directive(const char *location);
/* Reads the declaration of a map item's variable, beginning at the declared name. */
char *omr_source_file_read_declaration(const char *name);

#endif
