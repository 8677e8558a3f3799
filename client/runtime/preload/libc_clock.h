/* What the interposers on clocks share with those on deadlines. */
#ifndef OMR_CLIENT_RUNTIME_PRELOAD_LIBC_CLOCK_H
#define OMR_CLIENT_RUNTIME_PRELOAD_LIBC_CLOCK_H

#include <stdbool.h>
#include <time.h>

/* Returns true if that clock may show the calling code a later time than the real one. */
bool omr_libc_clock_leads(clockid_t id, const void *caller);

#endif
