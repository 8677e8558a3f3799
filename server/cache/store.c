#include "server/cache/store.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/util/array.h"
#include "core/util/clock.h"
#include "proto/constants.h"
#include "server/cache/purge.h"
#include "server/cache/segment.h"

enum {
	LARGEST_SEGMENT = 64 << 20,
	SEGMENTS_AT_LEAST = 8,
	TOUCH_SECONDS = 60,
};

struct cached_block {
	struct omr_range key; /* half of the hash's low word */
	LIST_ENTRY(cached_block) link;
	struct segment *segment;
	struct omr_block_record record;
};

struct segment {
	TAILQ_ENTRY(segment) link;
	struct omr_cache_partition *partition;
	struct omr_segment_name name;
	LIST_HEAD(, cached_block) blocks;
	uint64_t size, used;
	size_t records;
	uint32_t end; /* the end of the blocks that this server has written */
};

struct omr_cache_partition {
	SLIST_ENTRY(omr_cache_partition) link;
	struct omr_key_text key;
	struct omr_ranges blocks;
	TAILQ_HEAD(, segment) segments; /* least recently used first */
	struct segment *open;		/* the segment being appended to, or NULL */
	uint64_t size;
};

static uint64_t wall_clock(void)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	return omr_nanoseconds(time);
}

/* The functions from partition_of() to make_room() require the caller to hold the store's lock. */

/* Returns the key's partition, which lasts as long as the store, or NULL if memory runs out. */
static struct omr_cache_partition *partition_of(struct omr_store *store, const char *key)
{
	struct omr_cache_partition *partition;

	SLIST_FOREACH(partition, &store->partitions, link)
		if (strcmp(partition->key.text, key) == 0)
			return partition;
	if ((partition = calloc(1, sizeof(*partition)))) {
		snprintf(partition->key.text, sizeof(partition->key.text), "%s", key);
		TAILQ_INIT(&partition->segments);
		SLIST_INSERT_HEAD(&store->partitions, partition, link);
	}
	return partition;
}

/* Returns the block, or NULL. `partition` is NULL if memory ran out. */
static struct cached_block *find(const struct omr_cache_partition *partition, struct omr_hash hash)
{
	struct omr_range *found =
		partition ? omr_ranges_containing(&partition->blocks, hash.low / 2) : NULL;

	return found ? OMR_CONTAINER(found, struct cached_block, key) : NULL;
}

static void unindex_block(struct cached_block *block)
{
	if (!block)
		return;
	omr_ranges_remove(&block->segment->partition->blocks, &block->key);
	LIST_REMOVE(block, link);
	free(block);
}

/* Indexes a block, if memory allows. It keeps the later of two copies, as that is less suspect. */
static void index_block(struct segment *segment, const struct omr_block_record *record)
{
	struct cached_block *block;

	unindex_block(find(segment->partition, record->hash));
	if (record->size == 0 || record->size > OMR_MAX_BLOCK || !(block = malloc(sizeof(*block))))
		return;
	*block = (struct cached_block){OMR_RANGE_KEY(record->hash.low / 2), .segment = segment,
				       .record = *record};
	omr_ranges_insert(&segment->partition->blocks, &block->key);
	LIST_INSERT_HEAD(&segment->blocks, block, link);
}

static void grow(struct omr_store *store, struct segment *segment, uint64_t size)
{
	segment->size += size;
	segment->partition->size += size;
	store->size += size;
}

static struct segment *add_segment(struct omr_store *store, struct omr_cache_partition *partition,
				   uint64_t number, uint64_t used)
{
	struct segment *segment, *later;

	if (!partition || !(segment = malloc(sizeof(*segment))))
		return NULL;
	*segment = (struct segment){.partition = partition,
				    .name = {store->dir.text, partition->key.text, number},
				    .used = used};
	TAILQ_FOREACH(later, &partition->segments, link)
		if (later->used > used)
			break;
	if (later)
		TAILQ_INSERT_BEFORE(later, segment, link);
	else
		TAILQ_INSERT_TAIL(&partition->segments, segment, link);
	return segment;
}

/* Forgets the partition's least recently used segment, but leaves its files. */
static void drop_oldest(struct omr_store *store, struct omr_cache_partition *partition)
{
	struct segment *segment = TAILQ_FIRST(&partition->segments);

	for (struct cached_block *block = LIST_FIRST(&segment->blocks), *next; block;
	     block = next) {
		next = LIST_NEXT(block, link);
		unindex_block(block);
	}
	TAILQ_REMOVE(&partition->segments, segment, link);
	if (partition->open == segment)
		partition->open = NULL;
	partition->size -= segment->size;
	store->size -= segment->size;
	free(segment);
}

/* Marks the segment as most recently used. Returns true if its file's time should be updated. */
static bool mark_used(struct segment *segment)
{
	uint64_t now = wall_clock() / OMR_SECOND;

	TAILQ_REMOVE(&segment->partition->segments, segment, link);
	TAILQ_INSERT_TAIL(&segment->partition->segments, segment, link);
	if (now < segment->used + TOUCH_SECONDS)
		return false;
	segment->used = now;
	return true;
}

/*
 * Returns the segment to append to. Numbers follow the clock, so that two servers that share a
 * directory keep to their own files.
 */
static struct segment *segment_to_extend(struct omr_store *store,
					 struct omr_cache_partition *partition)
{
	uint64_t full = omr_min(store->limit / SEGMENTS_AT_LEAST, LARGEST_SEGMENT);

	if (partition && (!partition->open || partition->open->size >= full)) {
		store->last_name = omr_max(store->last_name + 1, wall_clock());
		partition->open =
			add_segment(store, partition, store->last_name, wall_clock() / OMR_SECOND);
	}
	return partition ? partition->open : NULL;
}

/* Returns the largest partition. Evicting from it keeps one key from emptying another's. */
static struct omr_cache_partition *fullest(const struct omr_store *store)
{
	struct omr_cache_partition *partition, *most = SLIST_FIRST(&store->partitions);

	SLIST_FOREACH(partition, &store->partitions, link)
		if (partition->size > most->size)
			most = partition;
	return most;
}

/* Evicts until `size` more bytes fit. It releases the lock while it deletes files. */
static void make_room(struct omr_store *store, uint64_t size)
{
	while (store->size && store->size + size > store->limit) {
		struct omr_cache_partition *partition = fullest(store);
		struct omr_segment_name name = TAILQ_FIRST(&partition->segments)->name;

		drop_oldest(store, partition);
		pthread_mutex_unlock(&store->lock);
		omr_segment_delete(&name);
		pthread_mutex_lock(&store->lock);
	}
}

static void load_segment(struct omr_store *store, const char *key, uint64_t number)
{
	struct omr_segment_info info =
		omr_segment_read_info(&(struct omr_segment_name){store->dir.text, key, number});
	struct segment *segment;

	pthread_mutex_lock(&store->lock);
	if ((segment = add_segment(store, partition_of(store, key), number, info.used))) {
		grow(store, segment, info.size);
		for (size_t i = 0; i < info.count; i++)
			index_block(segment, &info.records[i]);
	}
	pthread_mutex_unlock(&store->lock);
	free(info.records);
}

static void load_partition(struct omr_store *store, const char *key)
{
	struct omr_path dir;
	struct dirent **files;
	uint64_t last = 0;
	int count;

	if (!omr_path_format(&dir, NULL, "%s/%s", store->dir.text, key) ||
	    (count = scandir(dir.text, &files, NULL, alphasort)) < 0)
		return;
	for (int i = 0; i < count; i++) {
		uint64_t number = omr_segment_number(files[i]->d_name);

		if (number && number != last)
			load_segment(store, key, last = number);
		free(files[i]);
	}
	free(files);
}

/* Counts only files with the server's own names, so that no other file can ever be evicted. */
void omr_store_load(struct omr_store *store)
{
	DIR *dir = opendir(store->dir.text);
	struct omr_key key;

	if (!dir)
		return;
	for (struct dirent *entry; (entry = readdir(dir));)
		if (omr_key_parse(entry->d_name, &key, NULL))
			load_partition(store, entry->d_name);
	closedir(dir);
	pthread_mutex_lock(&store->lock);
	make_room(store, 0);
	pthread_mutex_unlock(&store->lock);
}

void omr_store_free(struct omr_store *store)
{
	for (struct omr_cache_partition *partition; (partition = SLIST_FIRST(&store->partitions));
	     free(partition)) {
		while (!TAILQ_EMPTY(&partition->segments))
			drop_oldest(store, partition);
		SLIST_REMOVE_HEAD(&store->partitions, link);
	}
}

uint8_t *omr_store_read(struct omr_store *store, const char *key, struct omr_hash hash,
			size_t *size)
{
	struct omr_block_record record = {0};
	struct omr_segment_name name;
	struct cached_block *block;
	bool touch = false;
	uint8_t *bytes;

	pthread_mutex_lock(&store->lock);
	if ((block = find(partition_of(store, key), hash))) {
		record = block->record;
		name = block->segment->name;
		touch = mark_used(block->segment);
	}
	pthread_mutex_unlock(&store->lock);
	if (!record.size || !(bytes = malloc(record.size)))
		return NULL;
	if (touch)
		omr_segment_touch(&name);
	if (omr_segment_read(&name, &record, bytes) &&
	    omr_hash_equal(omr_hash_of(bytes, record.size), hash)) {
		*size = record.size;
		return bytes;
	}

	free(bytes);
	pthread_mutex_lock(&store->lock);
	unindex_block(find(partition_of(store, key), hash));
	pthread_mutex_unlock(&store->lock);
	return NULL;
}

bool omr_store_write(struct omr_store *store, const char *key, struct omr_hash hash,
		     const void *bytes, size_t size, struct omr_error *err)
{
	struct omr_block_record record = {hash, .size = (uint32_t)size};
	uint64_t cost = size + sizeof(record);
	struct omr_cache_partition *partition;
	struct segment *segment = NULL;
	struct cached_block *known;

	if (cost > store->limit)
		return true;
	pthread_mutex_lock(&store->lock);
	partition = partition_of(store, key);
	if ((known = find(partition, hash))) {
		mark_used(known->segment);
	} else {
		make_room(store, cost);
		segment = segment_to_extend(store, partition);
	}
	pthread_mutex_unlock(&store->lock);
	if (!segment)
		return known || omr_fail_memory(err);

	/* Only the writer drops segments or moves their ends. A failed write moves no end. */
	record.offset = segment->end;
	if (!omr_segment_append(&segment->name, segment->records, &record, bytes, err))
		return false;
	segment->end += record.size;
	segment->records++;

	pthread_mutex_lock(&store->lock);
	grow(store, segment, cost);
	index_block(segment, &record);
	mark_used(segment);
	pthread_mutex_unlock(&store->lock);
	return true;
}

bool omr_store_purge(struct omr_store *store, const omr_key_list *kept, struct omr_error *err)
{
	struct omr_cache_partition *partition;

	pthread_mutex_lock(&store->lock);
	SLIST_FOREACH(partition, &store->partitions, link)
		while (!TAILQ_EMPTY(&partition->segments) &&
		       omr_purge_covers(kept, partition->key.text))
			drop_oldest(store, partition);
	pthread_mutex_unlock(&store->lock);
	return omr_purge(store->dir.text, kept, err);
}
