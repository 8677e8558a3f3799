#include "server/cache/cache.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "core/os/file.h"

enum {
	UNWRITTEN_LIMIT = 64 << 20
};

struct cache_task {
	STAILQ_ENTRY(cache_task) link;
	struct omr_key_text key;	/* empty for a purge */
	struct omr_cache_lookup lookup; /* for a write, the block's hash, bytes and size */
	omr_key_list kept;		/* for a purge, the keys to keep */
};

STAILQ_HEAD(tasks, cache_task);

struct omr_cache {
	struct omr_store store;
	omr_cache_report *report;
	pthread_t threads[2]; /* the reader and the writer */
	size_t thread_count;
	int results_fd;
	bool is_failing; /* the writer's last write failed */

	pthread_mutex_t lock; /* guards the fields below */
	pthread_cond_t to_read, to_write;
	struct tasks requests, results;
	struct tasks unwritten; /* a task stays here until its block is in the store */
	size_t unwritten_size;
	bool loaded, stopping;
};

static void drop_first(struct tasks *tasks)
{
	struct cache_task *task = STAILQ_FIRST(tasks);

	STAILQ_REMOVE_HEAD(tasks, link);
	free(task->lookup.bytes);
	free(task->kept.at);
	free(task);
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

	if (!omr_store_purge(&cache->store, &task->kept, &err))
		cache->report("a revoked key's data is still in the cache: %s", err.text);
}

/* Writes a block. Only the first failure of a series is reported. */
static void write_block(struct omr_cache *cache, const struct cache_task *task)
{
	struct omr_error err;
	bool ok = omr_store_write(&cache->store, task->key.text, task->lookup.hash,
				  task->lookup.bytes, task->lookup.size, &err);

	if (!ok && !cache->is_failing)
		cache->report("the cache is keeping no new blocks, so uploads may be slower: %s",
			      err.text);
	cache->is_failing = !ok;
}

static void *write_blocks(void *context)
{
	struct omr_cache *cache = context;
	struct cache_task *task;

	omr_store_load(&cache->store);
	pthread_mutex_lock(&cache->lock);
	cache->loaded = true;
	pthread_cond_signal(&cache->to_read);
	while ((task = wait_for_task(cache, &cache->unwritten, &cache->to_write))) {
		pthread_mutex_unlock(&cache->lock);
		if (task->key.text[0])
			write_block(cache, task);
		else
			purge(cache, task);
		pthread_mutex_lock(&cache->lock);
		cache->unwritten_size -= task->lookup.size;
		drop_first(&cache->unwritten);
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
		if (omr_hash_equal(task->lookup.hash, lookup->hash) &&
		    strcmp(task->key.text, request->key.text) == 0)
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
		omr_store_read(&cache->store, request->key.text, lookup->hash, &lookup->size);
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

static bool start_thread(struct omr_cache *cache, void *(*run)(void *cache))
{
	if ((errno = pthread_create(&cache->threads[cache->thread_count], NULL, run, cache)))
		return false;
	cache->thread_count++;
	return true;
}

bool omr_cache_start(const struct omr_path *dir, uint64_t limit, omr_cache_report *report,
		     struct omr_cache **out, struct omr_error *err)
{
	struct omr_cache *cache = malloc(sizeof(*cache));

	if (!cache)
		return omr_fail_memory(err);
	*cache = (struct omr_cache){
		.store = {*dir, limit, .lock = PTHREAD_MUTEX_INITIALIZER},
		.report = report,
		.results_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.to_read = PTHREAD_COND_INITIALIZER,
		.to_write = PTHREAD_COND_INITIALIZER,
		.requests = STAILQ_HEAD_INITIALIZER(cache->requests),
		.results = STAILQ_HEAD_INITIALIZER(cache->results),
		.unwritten = STAILQ_HEAD_INITIALIZER(cache->unwritten),
	};
	*out = cache;
	if (cache->results_fd < 0 || !start_thread(cache, read_blocks) ||
	    !start_thread(cache, write_blocks))
		return omr_fail_errno(err, "cannot start the cache");
	return true;
}

void omr_cache_stop(struct omr_cache *cache)
{
	pthread_mutex_lock(&cache->lock);
	cache->stopping = true;
	pthread_cond_signal(&cache->to_read);
	pthread_cond_signal(&cache->to_write);
	pthread_mutex_unlock(&cache->lock);
	while (cache->thread_count)
		pthread_join(cache->threads[--cache->thread_count], NULL);
	STAILQ_CONCAT(&cache->results, &cache->requests);
	while (!STAILQ_EMPTY(&cache->results))
		drop_first(&cache->results);
	omr_store_free(&cache->store);
	omr_close(&cache->results_fd);
	free(cache);
}

/* Queues a copy of a task. Fails if memory runs out, or if the writer is too far behind. */
static bool submit(struct omr_cache *cache, struct tasks *tasks, pthread_cond_t *signal,
		   const struct cache_task *task)
{
	struct cache_task *copy = NULL;

	pthread_mutex_lock(&cache->lock);
	if (cache->unwritten_size + task->lookup.size <= UNWRITTEN_LIMIT &&
	    (copy = malloc(sizeof(*copy)))) {
		*copy = *task;
		cache->unwritten_size += task->lookup.size;
		STAILQ_INSERT_TAIL(tasks, copy, link);
	}
	pthread_mutex_unlock(&cache->lock);
	pthread_cond_signal(signal);
	return copy;
}

void omr_cache_put(struct omr_cache *cache, const struct omr_key_text *key, struct omr_hash hash,
		   const void *bytes, size_t size)
{
	struct cache_task task = {.key = *key, .lookup = {.hash = hash, .size = size}};

	if (!(task.lookup.bytes = malloc(size)))
		return;
	memcpy(task.lookup.bytes, bytes, size);
	if (!submit(cache, &cache->unwritten, &cache->to_write, &task))
		free(task.lookup.bytes);
}

bool omr_cache_start_lookup(struct omr_cache *cache, const struct omr_key_text *key,
			    const struct omr_cache_lookup *lookup, struct omr_error *err)
{
	struct cache_task task = {.key = *key, .lookup = *lookup};

	return submit(cache, &cache->requests, &cache->to_read, &task) || omr_fail_memory(err);
}

void omr_cache_purge(struct omr_cache *cache, omr_key_list kept)
{
	if (submit(cache, &cache->unwritten, &cache->to_write, &(struct cache_task){.kept = kept}))
		return;
	cache->report("a revoked key's data may still be in the cache: out of memory");
	free(kept.at);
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
