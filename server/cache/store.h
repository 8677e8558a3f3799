/*
 * Blocks on disk, for each client key apart, within one bound for all.
 *
 * A key's blocks are appended to a few large segments, each a .blocks file and an
 * .index file, and the oldest segments are dropped whole. Nothing on disk is
 * believed: a block is hashed as it is read, so anyone may delete or damage any
 * of it at any time, and that is only a miss.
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

struct omr_store {
	struct omr_path dir;
	uint64_t limit;

	pthread_mutex_t lock; /* never held during I/O */
	LIST_HEAD(, omr_cache_partition) partitions;
	uint64_t size;
	uint64_t last_name;
};

/* The caller has set `folder` and `limit`. Touches no file. */
void omr_store_init(struct omr_store *store);
/* Takes stock of what earlier runs left. It is the writer's first act. */
void omr_store_load(struct omr_store *store);
void omr_store_free(struct omr_store *store);

/* One key's part of the store, which lasts as long as the store does. NULL without memory. */
struct omr_cache_partition *omr_store_get_partition(struct omr_store *store, const char *key);

/* Gives verified bytes, from malloc, or NULL. */
uint8_t *omr_store_read(struct omr_store *store, struct omr_cache_partition *partition,
			struct omr_hash hash, size_t *size);
/* Works out the hash for itself. */
bool omr_store_write(struct omr_store *store, struct omr_cache_partition *partition,
		     const void *bytes, size_t size, struct omr_error *err);
/* Forgets and deletes what belongs to any other key. Only the writer calls it. */
bool omr_store_purge(struct omr_store *store, const omr_key_list *kept, struct omr_error *err);

#endif
