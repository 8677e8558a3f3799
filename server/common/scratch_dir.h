/*
 * The one folder that a worker may write in, for a back end that compiles. The worker makes it
 * before its sandbox is up. Its warden measures it, and removes it afterwards.
 *
 * It is never in the cache, which may be damaged or fill up at any time: a driver could not bear
 * that. The cache has only a snapshot, from which the key's next workspace starts.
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

/* Holds it while this process lives. */
bool omr_scratch_dir_open(const struct omr_path *archive, struct omr_scratch_dir *scratch,
			  struct omr_error *err);
/* One that cannot be measured is. */
bool omr_scratch_dir_exceeds_limit(const struct omr_scratch_dir *scratch);
/* Makes the key's next workspace wait until `*lock`, which starts as -1, is closed. */
bool omr_scratch_dir_lock_archive(const struct omr_scratch_dir *scratch, int *lock,
				  struct omr_error *err);
/* Once it is reserved. */
bool omr_scratch_dir_save(const struct omr_scratch_dir *scratch, struct omr_error *err);
void omr_scratch_dir_remove(const struct omr_scratch_dir *scratch);

#endif
