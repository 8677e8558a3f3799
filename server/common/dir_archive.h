/*
 * A folder's files and subfolders as one file, which ends in a hash of the rest. So the cache can
 * keep what a driver has compiled, and the driver gets back either all of it, sound, or nothing.
 */
#ifndef OMR_SERVER_COMMON_DIR_ARCHIVE_H
#define OMR_SERVER_COMMON_DIR_ARCHIVE_H

#include "core/util/error.h"

enum {
	OMR_DIR_ARCHIVE_LIMIT = 64 << 20
};

/*
 * Follows no links, since the folder was a worker's. If it holds too much, the old snapshot goes
 * too, so that the next one starts without what is stale.
 */
bool omr_dir_archive_save(const char *dir, const char *file, struct omr_error *err);
/* Into an empty folder. On failure, as for a missing or damaged file, that may be partly filled. */
bool omr_dir_archive_restore(const char *file, const char *dir);

#endif
