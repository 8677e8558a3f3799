/* Prints messages for the user on standard error. */
#ifndef OMR_CORE_OS_STDERR_H
#define OMR_CORE_OS_STDERR_H

#include "core/util/error.h"

/* Begins every line that the client's programs and its library print in their own name. */
#define OMR_NOTICE_PREFIX "omp-remote: "

/*
 * Writes each line of the text to standard error, escaped, after the prefix. It uses neither
 * stdio's buffers nor the heap, so it may be called from a signal handler.
 */
void omr_print_stderr(const char *prefix, const char *text);
/* Formats a message, and prints it with omr_print_stderr() and OMR_NOTICE_PREFIX. */
void omr_print_notice(const char *format, ...) OMR_PRINTF(1, 2);

#endif
