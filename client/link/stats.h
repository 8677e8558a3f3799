/* What only the link knows, put where the library finds it for reports and the progress line. */
#ifndef OMR_CLIENT_LINK_STATS_H
#define OMR_CLIENT_LINK_STATS_H

#include "core/net/stream.h"

/* For all of a shm's streams, on each turn of the link and after its goodbyes. */
void omr_link_stats_publish(const struct omr_stream *streams, size_t count);

#endif
