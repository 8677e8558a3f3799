/* Starts, ends and expires sessions. One session may span many connections. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/util/text.h"
#include "core/util/units.h"
#include "server/broker/broker.h"
#include "server/common/log.h"
#include "server/common/peer_copy_shm.h"

struct omr_broker_session *omr_broker_session_start(struct omr_broker *broker,
						    const Omr__Hello *hello,
						    const struct omr_key_text *key,
						    const struct omr_client_name *name,
						    struct omr_error *err)
{
	struct omr_broker_session *session = malloc(sizeof(*session));

	if (!session) {
		omr_error_set(err, OMR_ERR_NO_MEMORY, "the server is out of memory");
		return NULL;
	}
	*session = (struct omr_broker_session){
		.broker = broker,
		.id = hello->session,
		.key = *key,
		.name = *name,
		.reloadable = broker->options.reloadable,
		.started_at = omr_now(),
		.transport.cache = hello->cache && broker->cache ? &omr_cache_client : NULL,
		.transport.always_hash = hello->always_hash,
	};
	if ((session->peer_copy_fd = omr_peer_copy_shm_create(broker->inventory.count, err)) < 0) {
		free(session);
		return NULL;
	}
	session->number = ++broker->sessions_started;
	TAILQ_INSERT_TAIL(&broker->sessions, session, link);
	omr_log("session %" PRIu64 " of %s started", session->number, name->text);
	return session;
}

void omr_broker_session_add_stats(const struct omr_broker_session *session,
				  struct omr_session_stats *stats)
{
	stats->traffic.sent += session->transport.traffic.sent;
	stats->traffic.received += session->transport.traffic.received;
	stats->hits += session->hits;
	stats->misses += session->misses;
	for (size_t i = 0; i < OMR_MAX_DEVICES; i++) {
		const struct omr_worker_process *worker = session->workers[i];
		struct omr_session_device_stats *device = &stats->devices[i];
		const struct omr_worker_stats *worker_stats;

		if (!worker)
			continue;
		worker_stats = &worker->shm.channels->state->worker.stats;
		device->memory += worker->process.pid ? worker_stats->memory : 0;
		device->launches += worker_stats->launches;
		device->kernel_nanoseconds += worker_stats->kernel_nanoseconds;
		device->refusals += worker_stats->refusals;
	}
}

void omr_broker_session_end(struct omr_broker_session *session, const char *reason)
{
	struct omr_broker *broker = session->broker;
	struct omr_ended_session *ended =
		&broker->recently_ended[broker->sessions_ended++ %
					OMR_LENGTH(broker->recently_ended)];

	omr_log("session %" PRIu64 " of %s ended: %s (cache: %" PRIu64 " hits, %" PRIu64 " misses)",
		session->number, session->name.text, reason, session->hits, session->misses);
	if (session->transport.connected)
		omr_zmq_send_goodbye(&session->transport.zmq, reason, false);
	*ended = (struct omr_ended_session){.id = session->id, .key = session->key};
	snprintf(ended->reason, sizeof(ended->reason), "%s", reason);

	omr_broker_session_add_stats(session, &broker->ended);
	for (size_t i = 0; i < OMR_MAX_DEVICES; i++) {
		broker->ended.devices[i].memory = 0;
		if (session->workers[i])
			omr_worker_process_stop(session->workers[i]);
	}
	TAILQ_REMOVE(&broker->sessions, session, link);
	omr_transport_free(&session->transport);
	close(session->peer_copy_fd);
	free(session);
}

bool omr_broker_session_is_disconnected(const struct omr_broker_session *session)
{
	return !session->transport.connected ||
	       omr_now() > session->transport.heard_at + OMR_STALL_TIMEOUT;
}

/* Call this promptly: another client could claim a closed route, and be sent the session's data. */
void omr_sessions_mark_disconnected(struct omr_broker *broker)
{
	struct omr_broker_session *session;

	for (int closed; (closed = omr_listener_next_closed(&broker->listener)) >= 0;)
		TAILQ_FOREACH(session, &broker->sessions, link)
			if (session->descriptor == closed)
				session->transport.connected = false;
}

static void expire(struct omr_broker_session *session)
{
	struct omr_text reason = omr_text_format(
		"the connection was lost, and not resumed within %s, the server's --resume-for",
		omr_duration_text(session->reloadable.resume_time).text);

	omr_broker_session_end(session, reason.text);
}

void omr_sessions_expire(struct omr_broker *broker, uint64_t now)
{
	for (struct omr_broker_session *session = TAILQ_FIRST(&broker->sessions), *next; session;
	     session = next) {
		next = TAILQ_NEXT(session, link);
		if (session->transport.connected &&
		    omr_listener_has_received(&broker->listener, session->descriptor))
			session->transport.heard_at = now;
		if (!omr_broker_session_is_disconnected(session))
			session->disconnected_at = 0;
		else if (!session->disconnected_at)
			session->disconnected_at = now;
		else if (now - session->disconnected_at >= session->reloadable.resume_time)
			expire(session);
	}
}
