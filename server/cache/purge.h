/* Deleting from the cache's folder all that belongs to keys which are no longer authorised. */
#ifndef OMR_SERVER_CACHE_PURGE_H
#define OMR_SERVER_CACHE_PURGE_H

#include "core/config/keys.h"

/* Returns true if `name` is the text of a key, and that key is not among those kept. */
bool omr_purge_covers(const omr_key_list *kept, const char *name);
/*
 * Deletes every other key's blocks, and what back ends have compiled for it. Only files with the
 * server's own names are deleted. After a failure it goes on with the rest.
 */
bool omr_purge(const char *dir, const omr_key_list *kept, struct omr_error *err);

#endif
