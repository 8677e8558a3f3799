/* Finding the program's source files, and reading the place that one of its descriptions names. */
#ifndef OMR_CLIENT_RUNTIME_ABI_SOURCE_FILE_H
#define OMR_CLIENT_RUNTIME_ABI_SOURCE_FILE_H

/*
 * Each returns a line with its continuations, without comments, or NULL if it cannot be read. The
 * caller frees it. The argument is the compiler's own text, as in core/util/source_location.h.
 */
char *omr_source_file_read_directive(const char *location);
/* This one begins at the declared name. */
char *omr_source_file_read_declaration(const char *name);

#endif
