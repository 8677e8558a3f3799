/* Prints messages for the user on standard error. */
#ifndef OMR_CORE_OS_STDERR_H
#define OMR_CORE_OS_STDERR_H

/*
 * Writes each line of the text to standard error, escaped, after the prefix. It uses neither
 * stdio's buffers nor the heap, so it may be called from a signal handler.
 */
void omr_print_stderr(const char *prefix, const char *text);

#endif
