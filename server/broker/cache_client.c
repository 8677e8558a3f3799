/* Connects the sessions' streams to the block cache. */
#include <stdlib.h>

#include "server/broker/broker.h"

static struct omr_worker_process *worker_of(struct omr_stream *stream)
{
	return OMR_CONTAINER(stream, struct omr_worker_process, stream);
}

static bool find(struct omr_stream *stream, uint64_t sequence, struct omr_hash hash,
		 struct omr_error *err)
{
	const struct omr_worker_process *worker = worker_of(stream);
	struct omr_cache_lookup lookup = {
		.worker_number = worker->number, .sequence = sequence, .hash = hash};

	return omr_cache_start_lookup(worker->session->broker->cache, &worker->session->key,
				      &lookup, err);
}

static void keep(struct omr_stream *stream, struct omr_hash hash, const void *bytes, size_t size)
{
	const struct omr_broker_session *session = worker_of(stream)->session;

	omr_cache_put(session->broker->cache, &session->key, hash, bytes, size);
}

const struct omr_block_cache omr_cache_client = {find, keep};

void omr_cache_client_deliver_results(struct omr_broker *broker)
{
	struct omr_cache_lookup result;

	while (omr_cache_next_result(broker->cache, &result)) {
		struct omr_worker_process *worker;
		struct omr_broker_session *session;
		struct omr_error err;

		/* Find the worker by number, since it may have been freed during the lookup. */
		LIST_FOREACH(worker, &broker->workers, link)
			if (worker->number == result.worker_number)
				break;
		if (!worker || !(session = worker->session)) {
			free(result.bytes);
			continue;
		}
		++*(result.bytes ? &session->hits : &session->misses);
		if (!omr_stream_finish_lookup(&worker->stream, result.sequence, result.bytes,
					      result.size, &err))
			omr_broker_session_end(session, err.text);
	}
}
