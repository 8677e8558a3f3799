/*
 * Stores blocks on disk, in a partition for each client key, within one size limit for all.
 *
 * A key's blocks are appended to a few large segments (segment.h), and the least recently used
 * segments are evicted whole. Nothing on disk is trusted: a block is hashed as it is read, so
 * deleting or damaging any file at any time causes only a miss.
 *
 * Any thread may read. One thread writes.
 */
#ifndef OMR_SERVER_CACHE_STORE_H
#define OMR_SERVER_CACHE_STORE_H

#include <pthread.h>
#include <sys/queue.h>

#include "core/config/keys.h"
#include "core/os/path.h"
#include "core/util/hash.h"
#include "core/util/ranges.h"

/* The block cache on disk. The caller sets `dir`, `limit` and `lock`, and zeroes the rest. */
struct omr_store {
	struct omr_path dir;
	uint64_t limit;

	pthread_mutex_t lock; /* never held during I/O */
	SLIST_HEAD(, omr_cache_partition) partitions;
	uint64_t size;
	uint64_t last_name;
};

/* Indexes the segments that earlier runs left. The writer calls this before anything else. */
void omr_store_load(struct omr_store *store);
void omr_store_free(struct omr_store *store);

/* Returns a block's verified bytes, from malloc, or NULL for a miss. */
uint8_t *omr_store_read(struct omr_store *store, const char *key, struct omr_hash hash,
			size_t *size);
/* Stores a block under an unverified hash, and evicts segments to stay within the limit. */
bool omr_store_write(struct omr_store *store, const char *key, struct omr_hash hash,
		     const void *bytes, size_t size, struct omr_error *err);
/* Deletes the data of every key that is not in `kept`. Only the writer calls this. */
bool omr_store_purge(struct omr_store *store, const omr_key_list *kept, struct omr_error *err);

#endif
