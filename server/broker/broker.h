/*
 * The broker authenticates clients, keeps their sessions and relays bytes to and
 * from workers. It loads no driver, reads no request and never blocks on anyone.
 * One thread does all of it; the log, the key reader, the cache and the wardens have others.
 */
#ifndef OMR_SERVER_BROKER_BROKER_H
#define OMR_SERVER_BROKER_BROKER_H

#include <poll.h>

#include "server/broker/listener.h"
#include "server/broker/options.h"
#include "server/broker/zap.h"
#include "server/cache/cache.h"
#include "server/supervisor/device_health.h"
#include "server/supervisor/worker_process.h"

/* What a session has used, or all the sessions that have ended. */
struct omr_session_stats {
	struct omr_traffic traffic;
	uint64_t hits, misses;
	struct omr_session_device_stats {
		uint64_t memory; /* now */
		uint64_t launches, kernel_nanoseconds, refusals;
	} devices[OMR_MAX_DEVICES];
};

struct omr_broker_session {
	TAILQ_ENTRY(omr_broker_session) link;
	struct omr_broker *broker;
	uint64_t number;      /* the admin's name for it */
	uint64_t id, attempt; /* the client's, as in Hello */
	struct omr_key_text key;
	struct omr_client_name name;
	struct omr_reloadable_options reloadable; /* as they were at its start */
	uint64_t started_at;

	struct omr_transport transport;
	int descriptor;		  /* of its connection */
	uint64_t disconnected_at; /* or 0 */

	struct omr_worker_process *workers[OMR_MAX_DEVICES]; /* each started on first use */
	int peer_copy_fd;				     /* for copies between its devices */

	struct omr_cache *cache; /* or NULL */
	struct omr_cache_partition *partition;
	uint64_t hits, misses;
};

#define OMR_GOODBYE_REASON "the client said goodbye"

/* Why a session ended, for a client that was away at the time. */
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
	uint64_t
		forced_check; /* a check of the keys that counts even if the file has not settled */
	bool settled;	      /* whether it had, at the last check */
	uint64_t purge_at;    /* when to delete revoked keys' cached data, or 0 */
	struct omr_error logged; /* the file's trouble, which is logged only once */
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
	struct omr_device_health health;
	struct omr_cache *cache; /* or NULL */
	uint64_t stop_at;	 /* 0 until it is told to stop */

	TAILQ_HEAD(, omr_broker_session) sessions; /* oldest first */
	LIST_HEAD(, omr_worker_process)
	workers; /* including those of ended sessions, until reaped */
	struct omr_ended_session recently_ended[256]; /* the latest */

	uint64_t sessions_started, sessions_ended, resumptions, workers_started;
	uint64_t refusals[OMR_REFUSED_COUNT];
	struct omr_session_stats ended;
};

/* packets.c: handles one waiting packet, and returns false if there was none. */
bool omr_dispatch_packet(struct omr_broker *broker);

/* admission.c: answers a Hello on a connection that has no session. Gives one, or NULL. */
struct omr_broker_session *omr_handshake_answer_hello(struct omr_broker *broker,
						      const struct omr_zmq_socket *zmq,
						      const struct omr_received *message);
void omr_handshake_refuse(struct omr_broker *broker, const struct omr_zmq_socket *zmq,
			  const char *key, enum omr_refusal_reason refusal, const char *reason);

/* sessions.c. Gives NULL on failure. */
struct omr_broker_session *omr_broker_session_start(struct omr_broker *broker,
						    const Omr__Hello *hello,
						    const struct omr_key_text *key,
						    const struct omr_client_name *name,
						    struct omr_error *err);
/* Tells the client why, and dismisses its workers. */
void omr_broker_session_end(struct omr_broker_session *session, const char *reason);
bool omr_broker_session_is_disconnected(const struct omr_broker_session *session);
void omr_broker_session_add_stats(const struct omr_broker_session *session,
				  struct omr_session_stats *stats);
/* Notes which sessions' connections have closed. */
void omr_sessions_mark_disconnected(struct omr_broker *broker);
/* Ends those that have been away for too long. */
void omr_sessions_expire(struct omr_broker *broker, uint64_t now);

/* revocation.c: takes the key reader's answer, and acts on it. */
void omr_revocation_handle_check(struct omr_broker *broker);
/* Asks for a check, and returns its number. `at_once` acts on it even if the file has not settled.
 */
uint64_t omr_revocation_request_check(struct omr_broker *broker, bool at_once);
void omr_revocation_periodic_check(struct omr_broker *broker, uint64_t now);
/* Has the cache delete revoked keys' data now, if that is planned. */
void omr_revocation_purge(struct omr_broker *broker);

/* workers.c */
typedef OMR_ARRAY(struct pollfd) omr_poll_list;
void omr_workers_service(struct omr_broker *broker, uint64_t now, uint64_t *timeout);
/* Appends an entry for each worker. The second call takes those entries back after poll(). */
bool omr_workers_add_pollfds(const struct omr_broker *broker, omr_poll_list *polled,
			     struct omr_error *err);
void omr_workers_handle_pollfds(struct omr_broker *broker, const struct pollfd *polled);
void omr_workers_reap(struct omr_broker *broker);

/* sharing.c: keeps the struct omr_sharing of a session's worker current. */
void omr_device_sharing_update(const struct omr_broker *broker,
			       const struct omr_worker_process *opening);

/* blocks.c: gives a session the use of the cache. */
bool omr_cache_client_attach(struct omr_broker *broker, struct omr_broker_session *session,
			     struct omr_error *err);
void omr_cache_client_deliver_results(struct omr_broker *broker);

#endif
