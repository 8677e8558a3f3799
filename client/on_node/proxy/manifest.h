/* Lists the only files that leave the laptop: the program, what it loads, and what --send names. */
#ifndef OMR_CLIENT_ON_NODE_PROXY_MANIFEST_H
#define OMR_CLIENT_ON_NODE_PROXY_MANIFEST_H

#include <sys/stat.h>

#include "core/os/path.h"
#include "core/util/array.h"
#include "core/util/hash.h"

struct omr_manifest_entry {
	char *here;  /* the path on the laptop */
	char *there; /* the path in the run's directory */
	struct stat status;
	struct omr_hash hash; /* unless it is a directory */
};

/* A zeroed manifest is empty. It lasts as long as the process. */
struct omr_manifest {
	OMR_ARRAY(struct omr_manifest_entry) entries;
	const char *program; /* the program's `there` */
	bool has_input;
};

/* Adds the program, and the loader and libraries that it would use with that environment. */
bool omr_manifest_add_program(struct omr_manifest *manifest, const char *program,
			      char *const *environment, struct omr_error *err);
/* Adds a file, or a directory with all that it holds. */
bool omr_manifest_add_path(struct omr_manifest *manifest, const char *path, struct omr_error *err);
/* Finds where a path goes: to its own place if it is in the working directory, or else to the top.
 */
bool omr_manifest_place(const char *path, struct omr_path *place, struct omr_error *err);
/* Adds standard input if it is a file, which the program may rewind. */
bool omr_manifest_add_input(struct omr_manifest *manifest, struct omr_error *err);
/* Sorts the entries, so that a directory precedes its contents. Fails if two differ in only `here`.
 */
bool omr_manifest_finish(struct omr_manifest *manifest, struct omr_error *err);
/* Returns the entry of a finished manifest for a path in the working directory, or NULL. */
const struct omr_manifest_entry *omr_manifest_find(const struct omr_manifest *manifest,
						   const char *path);

#endif
