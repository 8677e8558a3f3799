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
	OMR_ARRAY(struct omr_lookup) questions;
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
		.options.rules = {.max_sessions = 3,
				  .max_sessions_per_key = 2,
				  .resume_time = 600 * OMR_SECOND},
		.incarnation = 7,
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
		omr_session_end(TAILQ_FIRST(&broker.sessions), "the input has ended");
	omr_workers_tend(&broker, fuzz_now, &timeout);
	CHECK(LIST_EMPTY(&broker.outposts));
	omr_arena_free(&broker.arena);
}

void fuzz_node_turn(void)
{
	struct omr_session *session;
	uint64_t timeout = OMR_SECOND;

	omr_sessions_take_closures(&broker);
	omr_packets_receive(&broker);
	omr_workers_tend(&broker, fuzz_now, &timeout);
	TAILQ_FOREACH(session, &broker.sessions, link)
		omr_peer_tend(&session->peer, fuzz_now, &timeout);
	omr_sessions_expire(&broker, fuzz_now);
	CHECK(broker.sessions_started - broker.sessions_ended <= broker.options.rules.max_sessions);
}

void fuzz_node_answer(bool forgets)
{
	memory.forgets = forgets;
	omr_blocks_take_answers(&broker);
}

static struct omr_outpost *outpost_of(size_t device)
{
	const struct omr_session *first = TAILQ_FIRST(&broker.sessions);

	return first ? first->outposts[device] : NULL;
}

struct omr_channel *fuzz_node_channel(size_t device)
{
	return outpost_of(device) ? outpost_of(device)->pipe.channels : NULL;
}

void fuzz_node_lose_worker(size_t device)
{
	if (outpost_of(device))
		omr_lane_close_remote(&outpost_of(device)->lane, "it crashed");
}

bool omr_gate_look_up(const struct omr_gate *gate, const struct omr_key_text *key,
		      struct omr_client_name *name, struct omr_error *err)
{
	(void)gate, (void)err;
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

int omr_inboxes_make(size_t count, struct omr_error *err)
{
	(void)count, (void)err;
	return INT_MAX; /* safe to close */
}

/* The workers. */

bool omr_outpost_start(const struct omr_commission *commission, struct omr_outpost **out,
		       struct omr_error *err)
{
	if (unused_channel == channels_end)
		return omr_fail(err, OMR_SYSTEM, "no worker can start");
	CHECK(commission->device && (*out = calloc(1, sizeof(**out))));
	(*out)->channel = commission->channel;
	(*out)->pipe =
		(struct omr_pipe){unused_channel->pipe->state, unused_channel, 1, .socket = -1};
	omr_lane_init(&(*out)->lane, OMR_LANE_SERVER, commission->channel, unused_channel++,
		      commission->peer);
	return true;
}

void omr_outpost_dismiss(struct omr_outpost *outpost)
{
	outpost->session = NULL;
}

void omr_outpost_keep_time(struct omr_outpost *outpost, uint64_t now, uint64_t *timeout)
{
	(void)outpost, (void)now, (void)timeout;
}

void omr_outpost_bury(struct omr_outpost *outpost)
{
	(void)outpost;
}

void omr_outpost_free(struct omr_outpost *outpost)
{
	omr_lane_free(&outpost->lane);
	free(outpost);
}

void omr_health_doubt(struct omr_health *health, const struct omr_inventory *inventory,
		      uint32_t device)
{
	(void)health, (void)inventory, (void)device;
}

bool omr_health_reap(struct omr_health *health, const struct omr_inventory *inventory, pid_t child)
{
	(void)health, (void)inventory, (void)child;
	return false;
}

/* The cache. */

struct omr_shelf *omr_cache_shelf(struct omr_cache *cache, const char *key)
{
	(void)key;
	return (struct omr_shelf *)cache;
}

void omr_cache_keep(struct omr_cache *cache, struct omr_shelf *shelf, struct omr_hash hash,
		    const void *bytes, size_t size)
{
	size_t at = hash.low % OMR_LENGTH(cache->blocks);

	CHECK(shelf && size >= OMR_MIN_BLOCK && size <= OMR_MAX_BLOCK);
	cache->blocks[at].hash = hash;
	cache->blocks[at].size = size;
	memcpy(cache->blocks[at].bytes, bytes, size);
}

bool omr_cache_ask(struct omr_cache *cache, struct omr_shelf *shelf,
		   const struct omr_lookup *lookup, struct omr_error *err)
{
	CHECK(shelf);
	return omr_array_push(&cache->questions, *lookup, err);
}

bool omr_cache_answer(struct omr_cache *cache, struct omr_lookup *answer)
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
