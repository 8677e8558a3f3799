/* Publishes the link's measurements in the shm, for the library's reports and progress line. */
#ifndef OMR_CLIENT_LINK_STATS_H
#define OMR_CLIENT_LINK_STATS_H

#include "core/net/stream.h"

/* Updates `link_stats` in the channel of each stream. Call it on each turn, and before leaving. */
void omr_link_stats_publish(const struct omr_stream *streams, size_t count);

#endif
