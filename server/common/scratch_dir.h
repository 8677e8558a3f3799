/*
 * Manages the only directory that a worker may write in, for a backend that compiles. The worker
 * creates the directory before entering its sandbox. The monitor measures and later removes it.
 *
 * The directory is outside the cache, because a driver cannot tolerate the cache being damaged or
 * full. The cache holds only an archive, from which the key's next scratch directory is filled.
 */
#ifndef OMR_SERVER_COMMON_SCRATCH_DIR_H
#define OMR_SERVER_COMMON_SCRATCH_DIR_H

#include <stdint.h>

#include "core/os/path.h"

enum {
	OMR_SCRATCH_DIR_LIMIT = 1 << 30
};

struct omr_scratch_dir {
	struct omr_path path;	 /* empty if there is none */
	struct omr_path archive; /* empty if there is no cache */
};

/* Creates a scratch directory, fills it from `archive` if possible, and locks it until exit. */
bool omr_scratch_dir_open(const struct omr_path *archive, struct omr_scratch_dir *scratch,
			  struct omr_error *err);
/* Returns true if the directory exceeds OMR_SCRATCH_DIR_LIMIT or cannot be measured. */
bool omr_scratch_dir_exceeds_limit(const struct omr_scratch_dir *scratch);
/* Locks the archive, so the key's next worker waits until `*lock` (initially -1) is closed. */
bool omr_scratch_dir_lock_archive(const struct omr_scratch_dir *scratch, int *lock,
				  struct omr_error *err);
/* Saves the directory as its archive, if any. Call omr_scratch_dir_lock_archive() first. */
bool omr_scratch_dir_save(const struct omr_scratch_dir *scratch, struct omr_error *err);
void omr_scratch_dir_remove(const struct omr_scratch_dir *scratch);

#endif
