/* Deletes from the cache directory all data of keys that are not authorised. */
#ifndef OMR_SERVER_CACHE_PURGE_H
#define OMR_SERVER_CACHE_PURGE_H

#include "core/config/keys.h"

/* Returns true if `name` is the text of a key, and that key is not in `kept`. */
bool omr_purge_covers(const omr_key_list *kept, const char *name);
/*
 * Deletes the blocks and the compiled files of every key that is not in `kept`. It deletes only
 * files with names that the server uses, and after a failure goes on with the rest.
 */
bool omr_purge(const char *dir, const omr_key_list *kept, struct omr_error *err);

#endif
