/*
 * Stands in for functions that an image names and the node lacks. Code that is declared for the
 * device often has host-only parts, so only a call fails.
 */
#ifndef OMR_PLUGINS_HOST_MISSING_FUNCTIONS_H
#define OMR_PLUGINS_HOST_MISSING_FUNCTIONS_H

/* Returns a function that aborts the kernel with the message, or NULL if there is none left. */
void *omr_missing_function(const char *message);

#endif
