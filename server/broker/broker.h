/*
 * The broker authenticates clients, keeps their sessions and relays bytes to and from workers. It
 * loads no driver, parses no request and never blocks on a client or a worker. One thread does all
 * of that; the log, the key reader, the cache and the monitors have threads of their own.
 */
#ifndef OMR_SERVER_BROKER_BROKER_H
#define OMR_SERVER_BROKER_BROKER_H

#include <poll.h>

#include "core/net/busy_poll.h"
#include "core/util/text.h"
#include "server/broker/listener.h"
#include "server/broker/options.h"
#include "server/broker/zap.h"
#include "server/cache/cache.h"
#include "server/supervisor/device_health.h"
#include "server/supervisor/worker_process.h"

/* Counts what one session has used, or the sum over several sessions. */
struct omr_session_stats {
	struct omr_traffic traffic;
	uint64_t hits, misses;
	struct omr_session_device_stats {
		uint64_t memory; /* allocated at present */
		uint64_t launches, kernel_nanoseconds, refusals;
	} devices[OMR_MAX_DEVICES];
};

struct omr_broker_session {
	TAILQ_ENTRY(omr_broker_session) link;
	struct omr_broker *broker;
	uint64_t number;      /* identifies the session in the log and to the admin */
	uint64_t id, attempt; /* chosen by the client, as in Hello */
	struct omr_key_text key;
	struct omr_client_name name;
	struct omr_reloadable_options reloadable; /* as at the session's start */
	uint64_t started_at;

	struct omr_transport transport;
	int descriptor;		  /* of the TCP connection */
	uint64_t disconnected_at; /* 0 while connected */

	struct omr_worker_process *workers[OMR_MAX_DEVICES]; /* each started on first use */
	int peer_copy_fd;				     /* see server/common/peer_copy_shm.h */

	uint64_t hits, misses; /* of the cache */
};

#define OMR_GOODBYE_REASON "the client said goodbye"

/* Records why a session ended, for a client that was disconnected at the time. */
struct omr_ended_session {
	uint64_t id;
	struct omr_key_text key;
	char reason[256];
};

enum omr_refusal_reason {
	OMR_REFUSED_UNAUTHORISED,
	OMR_REFUSED_INCOMPATIBLE,
	OMR_REFUSED_MAX_SESSIONS,
	OMR_REFUSED_MAX_SESSIONS_PER_KEY,
	OMR_REFUSED_STOPPING,
	OMR_REFUSED_OTHERWISE,
	OMR_REFUSED_COUNT
};

struct omr_revocation {
	uint64_t forced_check;	/* a check to act on even if the key file has not settled */
	bool settled;		/* whether the key file had settled at the last check */
	uint64_t purge_at;	/* when to delete revoked keys' cached data, or 0 */
	struct omr_text logged; /* the key file's last error, so that it is logged once */
};

struct omr_broker {
	struct omr_broker_options options;
	uint64_t server_instance;
	void *context;
	struct omr_zap zap;
	struct omr_revocation revocation;
	struct omr_listener listener;
	struct omr_arena arena;
	struct omr_device_inventory inventory;
	struct omr_cache *cache; /* or NULL */
	uint64_t stop_at;	 /* when to end all sessions; 0 until a stop is requested */

	TAILQ_HEAD(, omr_broker_session) sessions; /* oldest first */
	/* The workers of ended sessions stay in this list until they are reaped. */
	LIST_HEAD(, omr_worker_process) workers;
	struct omr_ended_session recently_ended[256]; /* a ring of the latest */

	uint64_t sessions_started, sessions_ended, resumptions, workers_started;
	uint64_t refusals[OMR_REFUSED_COUNT];
	struct omr_session_stats ended;
};

/* dispatch.c: Handles one waiting packet. Returns false if there was none. */
bool omr_dispatch_packet(struct omr_broker *broker);

/* handshake.c: Answers a Hello on a connection without a session. Returns the session or NULL. */
struct omr_broker_session *omr_handshake_answer_hello(struct omr_broker *broker,
						      const struct omr_zmq_socket *zmq,
						      const struct omr_received *message);
void omr_handshake_refuse(struct omr_broker *broker, const struct omr_zmq_socket *zmq,
			  const char *key, enum omr_refusal_reason refusal, const char *reason);

/* sessions.c: Creates a session, not yet connected. Returns NULL on failure. */
struct omr_broker_session *omr_broker_session_start(struct omr_broker *broker,
						    const Omr__Hello *hello,
						    const struct omr_key_text *key,
						    const struct omr_client_name *name,
						    struct omr_error *err);
/* Sends the client the reason, stops the session's workers and frees the session. */
void omr_broker_session_end(struct omr_broker_session *session, const char *reason);
/* Returns true if the session's connection has closed, or been silent for OMR_STALL_TIMEOUT. */
bool omr_broker_session_is_disconnected(const struct omr_broker_session *session);
void omr_broker_session_add_stats(const struct omr_broker_session *session,
				  struct omr_session_stats *stats);
/* Marks the sessions whose connections have closed as disconnected. */
void omr_sessions_mark_disconnected(struct omr_broker *broker);
/* Ends the sessions that have been disconnected for longer than --resume-for. */
void omr_sessions_expire(struct omr_broker *broker, uint64_t now);

/* revocation.c: Takes the key reader's result, and ends the sessions of revoked keys. */
void omr_revocation_handle_check(struct omr_broker *broker);
/* Requests a key file check and returns its number. `at_once` acts even on a just-changed file. */
uint64_t omr_revocation_request_check(struct omr_broker *broker, bool at_once);
void omr_revocation_periodic_check(struct omr_broker *broker, uint64_t now);
/* Makes the cache delete revoked keys' data without further delay, if a purge is scheduled. */
void omr_revocation_purge(struct omr_broker *broker);

typedef OMR_ARRAY(struct pollfd) omr_poll_list;
/* workers.c: Relays each worker's bytes, enforces its deadlines, and lowers `*timeout`. */
void omr_workers_service(struct omr_broker *broker, uint64_t now, uint64_t *timeout);
/*
 * Appends an entry to `polled` for each worker; after poll(), pass those to
 * omr_workers_handle_pollfds(). Appends to `shms` those of the workers that have a session.
 */
bool omr_workers_add_pollfds(const struct omr_broker *broker, omr_poll_list *polled,
			     omr_shm_list *shms, struct omr_error *err);
void omr_workers_handle_pollfds(struct omr_broker *broker, const struct pollfd *polled);
void omr_workers_reap(struct omr_broker *broker);

/* device_sharing.c: Updates the struct omr_sharing of a worker that has yet to open its GPU. */
void omr_device_sharing_update(const struct omr_broker *broker,
			       const struct omr_worker_process *opening);

/* cache_client.c: Connects a session's streams to its key's partition of the cache. */
extern const struct omr_block_cache omr_cache_client;
void omr_cache_client_deliver_results(struct omr_broker *broker);

#endif
