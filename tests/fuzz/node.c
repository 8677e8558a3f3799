#include "tests/fuzz/node.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/broker/broker.h"
#include "server/common/log.h"
#include "server/common/peer_copy_shm.h"
#include "tests/fuzz/network.h"

struct omr_cache {
	struct {
		struct omr_hash hash;
		size_t size;
		uint8_t bytes[OMR_MAX_BLOCK];
	} blocks[8];
	OMR_ARRAY(struct omr_cache_lookup) questions;
	size_t answered;
	bool forgets;
};

static struct omr_broker broker;
static struct omr_cache memory;
static struct omr_channel *unused_channel, *channels_end;

void fuzz_node_start(void *socket, struct omr_channel *channels)
{
	static Omr__Device device = OMR__DEVICE__INIT;
	struct omr_error err;

	broker = (struct omr_broker){
		.options.reloadable = {.max_sessions = 3,
				       .max_sessions_per_key = 2,
				       .resume_time = 600 * OMR_SECOND},
		.server_instance = 7,
		.listener.socket = socket,
		.inventory = {.devices = {&device, &device}, .count = FUZZ_DEVICES},
		.cache = &memory,
	};
	TAILQ_INIT(&broker.sessions);
	CHECK(omr_arena_init(&broker.arena, OMR_MAX_PACKET, &err));
	for (size_t i = 0; i < OMR_LENGTH(memory.blocks); i++)
		memory.blocks[i].size = 0;
	memory.questions.count = memory.answered = 0;
	unused_channel = channels;
	channels_end = channels + FUZZ_WORKERS;
}

void fuzz_node_stop(void)
{
	uint64_t timeout = 0;

	while (!TAILQ_EMPTY(&broker.sessions))
		omr_broker_session_end(TAILQ_FIRST(&broker.sessions), "the input has ended");
	omr_workers_service(&broker, fuzz_now, &timeout);
	CHECK(LIST_EMPTY(&broker.workers));
	omr_arena_free(&broker.arena);
}

void fuzz_node_turn(void)
{
	struct omr_broker_session *session;
	uint64_t timeout = OMR_SECOND;

	omr_sessions_mark_disconnected(&broker);
	omr_dispatch_packet(&broker);
	omr_workers_service(&broker, fuzz_now, &timeout);
	TAILQ_FOREACH(session, &broker.sessions, link)
		omr_transport_service(&session->transport, fuzz_now, &timeout);
	omr_sessions_expire(&broker, fuzz_now);
	CHECK(broker.sessions_started - broker.sessions_ended <=
	      broker.options.reloadable.max_sessions);
}

void fuzz_node_answer(bool forgets)
{
	memory.forgets = forgets;
	omr_cache_client_deliver_results(&broker);
}

static struct omr_worker_process *worker_of(size_t device)
{
	const struct omr_broker_session *first = TAILQ_FIRST(&broker.sessions);

	return first ? first->workers[device] : NULL;
}

struct omr_channel *fuzz_node_channel(size_t device)
{
	return worker_of(device) ? worker_of(device)->shm.channels : NULL;
}

void fuzz_node_lose_worker(size_t device)
{
	if (worker_of(device))
		omr_stream_close_remote(&worker_of(device)->stream, "it crashed", false);
}

bool omr_zap_look_up(const struct omr_zap *zap, const struct omr_key_text *key,
		     struct omr_client_name *name, struct omr_error *err)
{
	(void)zap, (void)err;
	memcpy(name->text, key->text, sizeof(key->text));
	return true;
}

void omr_log(const char *format, ...)
{
	char line[2048];
	va_list args;

	va_start(args, format);
	CHECK(vsnprintf(line, sizeof(line), format, args) > 0);
	va_end(args);
}

int omr_peer_copy_shm_create(size_t count, struct omr_error *err)
{
	(void)count, (void)err;
	return INT_MAX; /* safe to close */
}

/* The workers. */

bool omr_worker_process_start(const struct omr_worker_params *params,
			      struct omr_worker_process **out, struct omr_error *err)
{
	if (unused_channel == channels_end)
		return omr_fail(err, OMR_ERR_SYSTEM, "no worker can start");
	CHECK(params->device && (*out = calloc(1, sizeof(**out))));
	(*out)->channel = params->channel;
	(*out)->shm = (struct omr_shm){unused_channel->shm->state, unused_channel, 1, .socket = -1};
	omr_stream_init(&(*out)->stream, OMR_STREAM_SERVER, params->channel, unused_channel++,
			params->transport);
	return true;
}

void omr_worker_process_stop(struct omr_worker_process *worker)
{
	worker->session = NULL;
}

void omr_worker_process_check_deadlines(struct omr_worker_process *worker, uint64_t now,
					uint64_t *timeout)
{
	(void)worker, (void)now, (void)timeout;
}

void omr_worker_process_reap(struct omr_worker_process *worker)
{
	(void)worker;
}

void omr_worker_process_free(struct omr_worker_process *worker)
{
	omr_stream_free(&worker->stream);
	free(worker);
}

void omr_device_health_request_probe(struct omr_device_inventory *inventory, uint32_t device)
{
	(void)inventory, (void)device;
}

bool omr_device_health_reap(struct omr_device_inventory *inventory, pid_t child)
{
	(void)inventory, (void)child;
	return false;
}

/* The cache. */

void omr_cache_put(struct omr_cache *cache, const struct omr_key_text *key, struct omr_hash hash,
		   const void *bytes, size_t size)
{
	size_t at = hash.low % OMR_LENGTH(cache->blocks);

	CHECK(key->text[0] && size >= OMR_MIN_BLOCK && size <= OMR_MAX_BLOCK);
	cache->blocks[at].hash = hash;
	cache->blocks[at].size = size;
	memcpy(cache->blocks[at].bytes, bytes, size);
}

bool omr_cache_start_lookup(struct omr_cache *cache, const struct omr_key_text *key,
			    const struct omr_cache_lookup *lookup, struct omr_error *err)
{
	CHECK(key->text[0]);
	return omr_array_push(&cache->questions, *lookup, err);
}

bool omr_cache_next_result(struct omr_cache *cache, struct omr_cache_lookup *answer)
{
	size_t at;

	if (cache->answered == cache->questions.count)
		return false;
	*answer = cache->questions.at[cache->answered++];
	at = answer->hash.low % OMR_LENGTH(cache->blocks);
	answer->size = cache->blocks[at].size;
	if (answer->size && !cache->forgets &&
	    omr_hash_equal(cache->blocks[at].hash, answer->hash)) {
		CHECK(answer->bytes = malloc(answer->size));
		memcpy(answer->bytes, cache->blocks[at].bytes, answer->size);
	}
	return true;
}
