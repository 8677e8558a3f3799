/*
 * Offers the block cache to the broker's loop: no call here waits for a disk. One thread reads and
 * another writes, so a slow write delays no transfer. When writing falls too far behind, new blocks
 * are dropped.
 */
#ifndef OMR_SERVER_CACHE_CACHE_H
#define OMR_SERVER_CACHE_CACHE_H

#include "server/cache/store.h"

struct omr_cache;

struct omr_cache_lookup {
	uint64_t worker_number, sequence; /* returned unchanged in the result */
	struct omr_hash hash;
	uint8_t *bytes; /* in a result: verified bytes for the caller to free, or NULL for a miss */
	size_t size;
};

typedef OMR_PRINTF(1, 2) void omr_cache_report(const char *format, ...);

/*
 * Starts the threads. The writer calls `report` when writing starts to fail or a purge fails. Stop
 * the cache even on failure, if `*out` was set.
 */
bool omr_cache_start(const struct omr_path *dir, uint64_t limit, omr_cache_report *report,
		     struct omr_cache **out, struct omr_error *err);
/* Finishes the queued writes, then stops the threads and frees the cache. */
void omr_cache_stop(struct omr_cache *cache);

/* Queues a copy of a block for writing. A wrong `hash` only causes misses, and only for `key`. */
void omr_cache_put(struct omr_cache *cache, const struct omr_key_text *key, struct omr_hash hash,
		   const void *bytes, size_t size);
/* Queues the lookup of a block by its hash. Leave `bytes` and `size` zero, for the result. */
bool omr_cache_start_lookup(struct omr_cache *cache, const struct omr_key_text *key,
			    const struct omr_cache_lookup *lookup, struct omr_error *err);
/* Queues the deletion of all keys' data but `kept`, behind the queued writes. Frees `kept`. */
void omr_cache_purge(struct omr_cache *cache, omr_key_list kept);

/* Returns a descriptor to poll for lookups' results. Read all with omr_cache_next_result(). */
int omr_cache_descriptor(const struct omr_cache *cache);
bool omr_cache_next_result(struct omr_cache *cache, struct omr_cache_lookup *result);

#endif
