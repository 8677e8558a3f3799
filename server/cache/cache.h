/*
 * The block cache, as the broker's loop sees it: no call here waits for a disk.
 * One thread reads and another writes, so that a slow write delays no transfer;
 * when writing falls too far behind, blocks are simply not kept.
 */
#ifndef OMR_SERVER_CACHE_CACHE_H
#define OMR_SERVER_CACHE_CACHE_H

#include "server/cache/store.h"

struct omr_cache;

struct omr_cache_lookup {
	uint64_t worker_number, sequence; /* the caller's own */
	struct omr_hash hash;
	uint8_t *bytes; /* in an answer: verified, and the caller's to free; NULL for a miss */
	size_t size;
};

/* `report` is called, from another thread, when writing starts to fail or a purge fails. */
bool omr_cache_start(const char *dir, uint64_t limit, void (*report)(const char *error),
		     struct omr_cache **out, struct omr_error *err);
/* Finishes the writing first. */
void omr_cache_stop(struct omr_cache *cache);

struct omr_cache_partition *omr_cache_get_partition(struct omr_cache *cache, const char *key);

/* `hash` is only a claim, good for finding the block until it is written. */
void omr_cache_put(struct omr_cache *cache, struct omr_cache_partition *partition,
		   struct omr_hash hash, const void *bytes, size_t size);
bool omr_cache_start_lookup(struct omr_cache *cache, struct omr_cache_partition *partition,
			    const struct omr_cache_lookup *lookup, struct omr_error *err);
/* Has every other key's data deleted, after all that waits to be written. Takes over the list. */
void omr_cache_purge(struct omr_cache *cache, omr_key_list kept);

/* Readable when there are answers, until omr_cache_next_result() has returned false. */
int omr_cache_descriptor(const struct omr_cache *cache);
bool omr_cache_next_result(struct omr_cache *cache, struct omr_cache_lookup *result);

#endif
