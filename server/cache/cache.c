#include "server/cache/cache.h"

#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
	UNWRITTEN_LIMIT = 64 << 20
};

struct cache_task {
	STAILQ_ENTRY(cache_task) link;
	struct omr_cache_partition *partition; /* NULL for a purge */
	struct omr_cache_lookup lookup;	       /* for a write, the block's hash, bytes and size */
	omr_key_list kept;		       /* for a purge, the keys to keep */
};

STAILQ_HEAD(tasks, cache_task);

struct omr_cache {
	struct omr_store store;
	void (*report)(const char *error);
	pthread_t reader, writer;
	int results_fd;

	pthread_mutex_t lock; /* guards the fields below */
	pthread_cond_t to_read, to_write;
	struct tasks requests, results;
	struct tasks unwritten; /* a task stays here until its block is in the store */
	size_t unwritten_size;
	bool loaded, stopping;
};

static void free_tasks(struct tasks *tasks)
{
	for (struct cache_task *task; (task = STAILQ_FIRST(tasks)); free(task)) {
		STAILQ_REMOVE_HEAD(tasks, link);
		free(task->lookup.bytes);
	}
}

/* Returns the first task, or NULL when stopping with none left. The caller holds the lock. */
static struct cache_task *wait_for_task(struct omr_cache *cache, struct tasks *tasks,
					pthread_cond_t *signal)
{
	while (!cache->stopping && (!cache->loaded || STAILQ_EMPTY(tasks)))
		pthread_cond_wait(signal, &cache->lock);
	return STAILQ_FIRST(tasks);
}

static void purge(struct omr_cache *cache, const struct cache_task *task)
{
	struct omr_error err;

	if (!omr_store_purge(&cache->store, &task->kept, &err)) {
		omr_error_prepend(&err, "a revoked key's data is still in the cache: ");
		cache->report(err.text);
	}
	free(task->kept.at);
}

/* Writes a block, and returns true on success. Only the first failure of a series is reported. */
static bool write_block(struct omr_cache *cache, const struct cache_task *task, bool was_ok)
{
	struct omr_error err;

	if (omr_store_write(&cache->store, task->partition, task->lookup.hash, task->lookup.bytes,
			    task->lookup.size, &err))
		return true;
	omr_error_prepend(&err, "the cache is keeping no new blocks, so uploads may be slower: ");
	if (was_ok)
		cache->report(err.text);
	return false;
}

static void *write_blocks(void *context)
{
	struct omr_cache *cache = context;
	bool was_ok = true;
	struct cache_task *task;

	omr_store_load(&cache->store);
	pthread_mutex_lock(&cache->lock);
	cache->loaded = true;
	pthread_cond_signal(&cache->to_read);
	while ((task = wait_for_task(cache, &cache->unwritten, &cache->to_write))) {
		pthread_mutex_unlock(&cache->lock);
		if (task->partition)
			was_ok = write_block(cache, task, was_ok);
		else
			purge(cache, task);
		pthread_mutex_lock(&cache->lock);
		STAILQ_REMOVE_HEAD(&cache->unwritten, link);
		cache->unwritten_size -= task->lookup.size;
		free(task->lookup.bytes);
		free(task);
	}
	pthread_mutex_unlock(&cache->lock);
	return NULL;
}

/* Copies the requested block from the write queue, if it is there. The caller holds the lock. */
static void copy_if_unwritten(const struct omr_cache *cache, struct cache_task *request)
{
	struct omr_cache_lookup *lookup = &request->lookup;
	const struct cache_task *task;

	STAILQ_FOREACH(task, &cache->unwritten, link)
		if (task->partition == request->partition &&
		    omr_hash_equal(task->lookup.hash, lookup->hash))
			break;
	if (task && (lookup->bytes = malloc(task->lookup.size))) {
		lookup->size = task->lookup.size;
		memcpy(lookup->bytes, task->lookup.bytes, lookup->size);
	}
}

static void look_up(struct omr_cache *cache, struct cache_task *request)
{
	struct omr_cache_lookup *lookup = &request->lookup;

	if (lookup->bytes && omr_hash_equal(omr_hash_of(lookup->bytes, lookup->size), lookup->hash))
		return;
	free(lookup->bytes);
	lookup->bytes =
		omr_store_read(&cache->store, request->partition, lookup->hash, &lookup->size);
}

static void *read_blocks(void *context)
{
	struct omr_cache *cache = context;
	struct cache_task *task;

	pthread_mutex_lock(&cache->lock);
	while ((task = wait_for_task(cache, &cache->requests, &cache->to_read)) &&
	       !cache->stopping) {
		STAILQ_REMOVE_HEAD(&cache->requests, link);
		copy_if_unwritten(cache, task);
		pthread_mutex_unlock(&cache->lock);
		look_up(cache, task);
		pthread_mutex_lock(&cache->lock);
		if (STAILQ_EMPTY(&cache->results))
			eventfd_write(cache->results_fd, 1);
		STAILQ_INSERT_TAIL(&cache->results, task, link);
	}
	pthread_mutex_unlock(&cache->lock);
	return NULL;
}

static void request_stop(struct omr_cache *cache)
{
	pthread_mutex_lock(&cache->lock);
	cache->stopping = true;
	pthread_cond_signal(&cache->to_read);
	pthread_cond_signal(&cache->to_write);
	pthread_mutex_unlock(&cache->lock);
}

static bool start_threads(struct omr_cache *cache, struct omr_error *err)
{
	int status = pthread_create(&cache->reader, NULL, read_blocks, cache);

	if (status == 0 && (status = pthread_create(&cache->writer, NULL, write_blocks, cache))) {
		request_stop(cache);
		pthread_join(cache->reader, NULL);
	}
	return status == 0 ||
	       omr_fail(err, OMR_ERR_SYSTEM, "cannot start the cache: %s", strerror(status));
}

bool omr_cache_start(const char *dir, uint64_t limit, void (*report)(const char *error),
		     struct omr_cache **out, struct omr_error *err)
{
	struct omr_cache *cache = malloc(sizeof(*cache));

	if (!cache)
		return omr_fail_memory(err);
	*cache = (struct omr_cache){
		.store.limit = limit,
		.report = report,
		.results_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.to_read = PTHREAD_COND_INITIALIZER,
		.to_write = PTHREAD_COND_INITIALIZER,
		.requests = STAILQ_HEAD_INITIALIZER(cache->requests),
		.results = STAILQ_HEAD_INITIALIZER(cache->results),
		.unwritten = STAILQ_HEAD_INITIALIZER(cache->unwritten),
	};
	omr_store_init(&cache->store);
	if ((cache->results_fd >= 0 || omr_fail_errno(err, "cannot start the cache")) &&
	    omr_path_format(&cache->store.dir, err, "%s", dir) && start_threads(cache, err)) {
		*out = cache;
		return true;
	}
	if (cache->results_fd >= 0)
		close(cache->results_fd);
	free(cache);
	return false;
}

void omr_cache_stop(struct omr_cache *cache)
{
	request_stop(cache);
	pthread_join(cache->reader, NULL);
	pthread_join(cache->writer, NULL);
	free_tasks(&cache->requests);
	free_tasks(&cache->results);
	omr_store_free(&cache->store);
	close(cache->results_fd);
	free(cache);
}

struct omr_cache_partition *omr_cache_get_partition(struct omr_cache *cache, const char *key)
{
	return omr_store_get_partition(&cache->store, key);
}

void omr_cache_put(struct omr_cache *cache, struct omr_cache_partition *partition,
		   struct omr_hash hash, const void *bytes, size_t size)
{
	struct cache_task *task = malloc(sizeof(*task));
	uint8_t *copy = malloc(size);
	bool kept = task && copy;

	if (kept) {
		*task = (struct cache_task){
			.partition = partition,
			.lookup = {.hash = hash, .bytes = memcpy(copy, bytes, size), .size = size}};
		pthread_mutex_lock(&cache->lock);
		kept = cache->unwritten_size + size <= UNWRITTEN_LIMIT;
		if (kept) {
			cache->unwritten_size += size;
			STAILQ_INSERT_TAIL(&cache->unwritten, task, link);
		}
		pthread_mutex_unlock(&cache->lock);
	}
	if (kept) {
		pthread_cond_signal(&cache->to_write);
	} else {
		free(copy);
		free(task);
	}
}

bool omr_cache_start_lookup(struct omr_cache *cache, struct omr_cache_partition *partition,
			    const struct omr_cache_lookup *lookup, struct omr_error *err)
{
	struct cache_task *task = malloc(sizeof(*task));

	if (!task)
		return omr_fail_memory(err);
	*task = (struct cache_task){.partition = partition, .lookup = *lookup};
	task->lookup.bytes = NULL;
	pthread_mutex_lock(&cache->lock);
	STAILQ_INSERT_TAIL(&cache->requests, task, link);
	pthread_mutex_unlock(&cache->lock);
	pthread_cond_signal(&cache->to_read);
	return true;
}

void omr_cache_purge(struct omr_cache *cache, omr_key_list kept)
{
	struct cache_task *task = malloc(sizeof(*task));

	if (!task) {
		cache->report("a revoked key's data may still be in the cache: out of memory");
		free(kept.at);
		return;
	}
	*task = (struct cache_task){.kept = kept};
	pthread_mutex_lock(&cache->lock);
	STAILQ_INSERT_TAIL(&cache->unwritten, task, link);
	pthread_mutex_unlock(&cache->lock);
	pthread_cond_signal(&cache->to_write);
}

int omr_cache_descriptor(const struct omr_cache *cache)
{
	return cache->results_fd;
}

bool omr_cache_next_result(struct omr_cache *cache, struct omr_cache_lookup *result)
{
	struct cache_task *task;
	eventfd_t count;

	pthread_mutex_lock(&cache->lock);
	if ((task = STAILQ_FIRST(&cache->results)))
		STAILQ_REMOVE_HEAD(&cache->results, link);
	else
		eventfd_read(cache->results_fd, &count);
	pthread_mutex_unlock(&cache->lock);
	if (!task)
		return false;
	*result = task->lookup;
	free(task);
	return true;
}
