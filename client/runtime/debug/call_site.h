/*
 * Gives a location to a call for which the compiler recorded none, as flang never does.
 *
 * Reading debug information is slow, so such a location is at first only "[FILE+0xOFFSET]". It
 * becomes a source line if it is ever shown, here or in the reporter.
 */
#ifndef OMR_CLIENT_RUNTIME_DEBUG_CALL_SITE_H
#define OMR_CLIENT_RUNTIME_DEBUG_CALL_SITE_H

#include <stddef.h>

/*
 * Returns the compiler's location if it names a file, or else one for the return address, which
 * lasts as long as the process. The caller may hold none of the library's locks.
 */
const char *omr_call_site_locate(const char *location, const void *return_address);
/* Forgets the return addresses. Call it when a library is unloaded, as others may reuse them. */
void omr_call_site_forget_addresses(void);
/* Replaces each such location in the text with its source line, or else its function. */
void omr_call_site_resolve(char *text, size_t size);

#endif
