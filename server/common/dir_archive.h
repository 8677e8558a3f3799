/*
 * Packs a directory tree into one file that ends in a hash of its contents. The cache can thus keep
 * what a driver has compiled, and the driver gets back all of it, intact, or nothing.
 */
#ifndef OMR_SERVER_COMMON_DIR_ARCHIVE_H
#define OMR_SERVER_COMMON_DIR_ARCHIVE_H

#include "core/util/error.h"

enum {
	OMR_DIR_ARCHIVE_LIMIT = 64 << 20
};

/*
 * Archives `dir` as `file`, following no symbolic links, since a worker wrote the tree. If the tree
 * is too large, this fails and deletes the old archive, so the next one has no stale files.
 */
bool omr_dir_archive_save(const char *dir, const char *file, struct omr_error *err);
/* Unpacks `file` into the empty `dir`. A missing or damaged file fails, perhaps part of the way. */
bool omr_dir_archive_restore(const char *file, const char *dir);

#endif
