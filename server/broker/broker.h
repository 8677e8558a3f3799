/*
 * The broker authenticates clients, keeps their sessions and relays bytes to and
 * from workers. It loads no driver, reads no request and never blocks on anyone.
 * One thread does all of it; only the cache has others.
 */
#ifndef OMR_SERVER_BROKER_BROKER_H
#define OMR_SERVER_BROKER_BROKER_H

#include "core/endpoint.h"
#include "server/broker/gate.h"
#include "server/broker/inventory.h"
#include "server/broker/outpost.h"
#include "server/cache/cache.h"

struct omr_broker_options {
	const char *backends;
	struct omr_endpoint listen;
	struct omr_key_pair keys;
	struct omr_gate gate;
	struct omr_policy policy;
	const char *cache_folder;
	uint64_t cache_size; /* 0 for no cache */
	pid_t owner;	     /* if not 0, the server ends when this process does */
};

struct omr_session {
	LIST_ENTRY(omr_session) link;
	uint64_t number;
	struct omr_peer peer;
	struct omr_key_text key;
	struct omr_client_name name;
	struct omr_outpost *outposts[OMR_MAX_DEVICES]; /* each started on first use */

	struct omr_cache *cache; /* or NULL */
	struct omr_shelf *shelf;
	uint64_t hits, misses;
};

struct omr_broker {
	const struct omr_broker_options *options;
	struct omr_gate gate;
	struct omr_inventory inventory;
	void *context, *socket;
	struct omr_arena arena;
	struct omr_cache *cache; /* or NULL */
	uint64_t sessions_started, outposts_started;
	LIST_HEAD(, omr_session) sessions;
	LIST_HEAD(, omr_outpost) outposts; /* including those of ended sessions, until reaped */
};

/* serve.c: prints the server's address when it is ready, and returns when told to stop. */
bool omr_broker_serve(const struct omr_broker_options *options, struct omr_error *err);

/* sessions.c: handles one waiting packet, and returns false if there was none. */
bool omr_sessions_receive(struct omr_broker *broker);
/* Tells the client why, and dismisses its workers. */
void omr_session_end(struct omr_session *session, const char *reason);

/* blocks.c: gives a session the use of the cache. */
bool omr_blocks_join(struct omr_broker *broker, struct omr_session *session, struct omr_error *err);
void omr_blocks_take_answers(struct omr_broker *broker);

#endif
