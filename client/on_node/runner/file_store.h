/*
 * Keeps copies of the files that earlier runs were sent, named by their hashes, so that they need
 * not be sent again. It may lose or damage any of them. Paths are relative to a run's directory.
 */
#ifndef OMR_CLIENT_ON_NODE_RUNNER_FILE_STORE_H
#define OMR_CLIENT_ON_NODE_RUNNER_FILE_STORE_H

#include "core/util/hash.h"

/* Fills an empty file with the contents that have this hash. Returns false if it has no such copy.
 */
bool omr_file_store_get(struct omr_hash hash, int file);
/* Keeps a copy of the file, unless that is large. */
void omr_file_store_put(struct omr_hash hash, int file);
/* Deletes the least recently used copies beyond its bound, and all that have been idle too long. */
void omr_file_store_trim(void);

/* Deletes a directory and all that it holds. */
void omr_remove_tree(const char *path);

#endif
