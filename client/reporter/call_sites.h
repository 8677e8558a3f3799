/* Turns the locations that the library gives as "[FILE+0xOFFSET]" into source lines. */
#ifndef OMR_CLIENT_REPORTER_CALL_SITES_H
#define OMR_CLIENT_REPORTER_CALL_SITES_H

#include "core/util/source_location.h"

/* Replaces such a location with its line, or else its function. Leaves any other as it is. */
void omr_call_sites_resolve(struct omr_short_string *location);

#endif
