#include "server/cache/cache.h"

#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
	UNWRITTEN_LIMIT = 64 << 20
};

struct job {
	STAILQ_ENTRY(job) link;
	struct omr_cache_partition *partition; /* NULL for a purge */
	struct omr_cache_lookup lookup;	       /* for a write, its hash, bytes and size */
	omr_key_list kept;		       /* by a purge */
};

STAILQ_HEAD(jobs, job);

struct omr_cache {
	struct omr_store store;
	void (*report)(const char *trouble);
	pthread_t reader, writer;
	int answered;

	pthread_mutex_t lock; /* of all below */
	pthread_cond_t to_read, to_write;
	struct jobs questions, answers;
	struct jobs unwritten; /* a job stays here until it is in the store */
	size_t unwritten_size;
	bool loaded, stopping;
};

static void free_jobs(struct jobs *jobs)
{
	for (struct job *job; (job = STAILQ_FIRST(jobs)); free(job)) {
		STAILQ_REMOVE_HEAD(jobs, link);
		free(job->lookup.bytes);
	}
}

/* With the lock. Gives NULL when it is time to stop and no job is left. */
static struct job *await_job(struct omr_cache *cache, struct jobs *jobs, pthread_cond_t *signal)
{
	while (!cache->stopping && (!cache->loaded || STAILQ_EMPTY(jobs)))
		pthread_cond_wait(signal, &cache->lock);
	return STAILQ_FIRST(jobs);
}

static void purge(struct omr_cache *cache, const struct job *job)
{
	struct omr_error err;

	if (!omr_store_purge(&cache->store, &job->kept, &err)) {
		omr_error_prepend(&err, "a revoked key's data is still in the cache: ");
		cache->report(err.text);
	}
	free(job->kept.at);
}

/* Returns whether it succeeded. Only the first failure of a series is reported. */
static bool write_block(struct omr_cache *cache, const struct job *job, bool was_ok)
{
	struct omr_error err;

	if (omr_store_write(&cache->store, job->partition, job->lookup.bytes, job->lookup.size,
			    &err))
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
	struct job *job;

	omr_store_load(&cache->store);
	pthread_mutex_lock(&cache->lock);
	cache->loaded = true;
	pthread_cond_signal(&cache->to_read);
	while ((job = await_job(cache, &cache->unwritten, &cache->to_write))) {
		pthread_mutex_unlock(&cache->lock);
		if (job->partition)
			was_ok = write_block(cache, job, was_ok);
		else
			purge(cache, job);
		pthread_mutex_lock(&cache->lock);
		STAILQ_REMOVE_HEAD(&cache->unwritten, link);
		cache->unwritten_size -= job->lookup.size;
		free(job->lookup.bytes);
		free(job);
	}
	pthread_mutex_unlock(&cache->lock);
	return NULL;
}

/* With the lock. */
static void copy_if_unwritten(const struct omr_cache *cache, struct job *question)
{
	struct omr_cache_lookup *lookup = &question->lookup;
	const struct job *job;

	STAILQ_FOREACH(job, &cache->unwritten, link)
		if (job->partition == question->partition &&
		    omr_hash_equal(job->lookup.hash, lookup->hash))
			break;
	if (job && (lookup->bytes = malloc(job->lookup.size))) {
		lookup->size = job->lookup.size;
		memcpy(lookup->bytes, job->lookup.bytes, lookup->size);
	}
}

static void look_up(struct omr_cache *cache, struct job *question)
{
	struct omr_cache_lookup *lookup = &question->lookup;

	if (lookup->bytes && omr_hash_equal(omr_hash_of(lookup->bytes, lookup->size), lookup->hash))
		return;
	free(lookup->bytes);
	lookup->bytes =
		omr_store_read(&cache->store, question->partition, lookup->hash, &lookup->size);
}

static void *read_blocks(void *context)
{
	struct omr_cache *cache = context;
	struct job *job;

	pthread_mutex_lock(&cache->lock);
	while ((job = await_job(cache, &cache->questions, &cache->to_read)) && !cache->stopping) {
		STAILQ_REMOVE_HEAD(&cache->questions, link);
		copy_if_unwritten(cache, job);
		pthread_mutex_unlock(&cache->lock);
		look_up(cache, job);
		pthread_mutex_lock(&cache->lock);
		if (STAILQ_EMPTY(&cache->answers))
			eventfd_write(cache->answered, 1);
		STAILQ_INSERT_TAIL(&cache->answers, job, link);
	}
	pthread_mutex_unlock(&cache->lock);
	return NULL;
}

static void tell_to_stop(struct omr_cache *cache)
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
		tell_to_stop(cache);
		pthread_join(cache->reader, NULL);
	}
	return status == 0 ||
	       omr_fail(err, OMR_ERR_SYSTEM, "cannot start the cache: %s", strerror(status));
}

bool omr_cache_start(const char *folder, uint64_t limit, void (*report)(const char *trouble),
		     struct omr_cache **out, struct omr_error *err)
{
	struct omr_cache *cache = malloc(sizeof(*cache));

	if (!cache)
		return omr_fail_memory(err);
	*cache = (struct omr_cache){
		.store.limit = limit,
		.report = report,
		.answered = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.to_read = PTHREAD_COND_INITIALIZER,
		.to_write = PTHREAD_COND_INITIALIZER,
		.questions = STAILQ_HEAD_INITIALIZER(cache->questions),
		.answers = STAILQ_HEAD_INITIALIZER(cache->answers),
		.unwritten = STAILQ_HEAD_INITIALIZER(cache->unwritten),
	};
	omr_store_init(&cache->store);
	if ((cache->answered >= 0 || omr_fail_errno(err, "cannot start the cache")) &&
	    omr_path_format(&cache->store.folder, err, "%s", folder) && start_threads(cache, err)) {
		*out = cache;
		return true;
	}
	if (cache->answered >= 0)
		close(cache->answered);
	free(cache);
	return false;
}

void omr_cache_stop(struct omr_cache *cache)
{
	tell_to_stop(cache);
	pthread_join(cache->reader, NULL);
	pthread_join(cache->writer, NULL);
	free_jobs(&cache->questions);
	free_jobs(&cache->answers);
	omr_store_free(&cache->store);
	close(cache->answered);
	free(cache);
}

struct omr_cache_partition *omr_cache_get_partition(struct omr_cache *cache, const char *key)
{
	return omr_store_get_partition(&cache->store, key);
}

void omr_cache_put(struct omr_cache *cache, struct omr_cache_partition *partition,
		   struct omr_hash hash, const void *bytes, size_t size)
{
	struct job *job = malloc(sizeof(*job));
	uint8_t *copy = malloc(size);
	bool kept = job && copy;

	if (kept) {
		*job = (struct job){
			.partition = partition,
			.lookup = {.hash = hash, .bytes = memcpy(copy, bytes, size), .size = size}};
		pthread_mutex_lock(&cache->lock);
		kept = cache->unwritten_size + size <= UNWRITTEN_LIMIT;
		if (kept) {
			cache->unwritten_size += size;
			STAILQ_INSERT_TAIL(&cache->unwritten, job, link);
		}
		pthread_mutex_unlock(&cache->lock);
	}
	if (kept) {
		pthread_cond_signal(&cache->to_write);
	} else {
		free(copy);
		free(job);
	}
}

bool omr_cache_start_lookup(struct omr_cache *cache, struct omr_cache_partition *partition,
			    const struct omr_cache_lookup *lookup, struct omr_error *err)
{
	struct job *job = malloc(sizeof(*job));

	if (!job)
		return omr_fail_memory(err);
	*job = (struct job){.partition = partition, .lookup = *lookup};
	job->lookup.bytes = NULL;
	pthread_mutex_lock(&cache->lock);
	STAILQ_INSERT_TAIL(&cache->questions, job, link);
	pthread_mutex_unlock(&cache->lock);
	pthread_cond_signal(&cache->to_read);
	return true;
}

void omr_cache_purge(struct omr_cache *cache, omr_key_list kept)
{
	struct job *job = malloc(sizeof(*job));

	if (!job) {
		cache->report("a revoked key's data may still be in the cache: out of memory");
		free(kept.at);
		return;
	}
	*job = (struct job){.kept = kept};
	pthread_mutex_lock(&cache->lock);
	STAILQ_INSERT_TAIL(&cache->unwritten, job, link);
	pthread_mutex_unlock(&cache->lock);
	pthread_cond_signal(&cache->to_write);
}

int omr_cache_descriptor(const struct omr_cache *cache)
{
	return cache->answered;
}

bool omr_cache_next_result(struct omr_cache *cache, struct omr_cache_lookup *answer)
{
	struct job *job;
	eventfd_t count;

	pthread_mutex_lock(&cache->lock);
	if ((job = STAILQ_FIRST(&cache->answers)))
		STAILQ_REMOVE_HEAD(&cache->answers, link);
	else
		eventfd_read(cache->answered, &count);
	pthread_mutex_unlock(&cache->lock);
	if (!job)
		return false;
	*answer = job->lookup;
	free(job);
	return true;
}
