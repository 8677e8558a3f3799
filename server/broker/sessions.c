/* A session's life, which may span many connections. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/util/units.h"
#include "server/broker/broker.h"
#include "server/common/log.h"
#include "server/common/peer_copy_shm.h"

struct omr_session *omr_session_start(struct omr_broker *broker, const Omr__Hello *hello,
				      const struct omr_key_text *key,
				      const struct omr_client_name *name, struct omr_error *err)
{
	uint64_t capabilities =
		OMR_CAN_PROBE | OMR_CAN_COMPRESS | (broker->cache ? OMR_CAN_CACHE : 0);
	struct omr_session *session = malloc(sizeof(*session));

	if (!session) {
		omr_error_set(err, OMR_NO_MEMORY, "the server is out of memory");
		return NULL;
	}
	*session = (struct omr_session){
		.broker = broker,
		.id = hello->session,
		.key = *key,
		.name = *name,
		.rules = broker->options.rules,
		.started_at = omr_now(),
		.peer = {.resumable = hello->session != 0,
			 .capabilities = hello->capabilities & capabilities,
			 .always_hash = hello->always_hash},
	};
	if (!session->peer.resumable)
		session->rules.resume_time = 0;
	if (((session->peer.capabilities & OMR_CAN_CACHE) &&
	     !omr_blocks_join(broker, session, err)) ||
	    (session->inboxes = omr_inboxes_make(broker->inventory.count, err)) < 0) {
		free(session);
		return NULL;
	}
	session->number = ++broker->sessions_started;
	TAILQ_INSERT_TAIL(&broker->sessions, session, link);
	omr_log("session %" PRIu64 " of %s started", session->number, name->text);
	return session;
}

void omr_session_add_account(const struct omr_session *session, struct omr_account *account)
{
	account->traffic.sent += session->peer.traffic.sent;
	account->traffic.received += session->peer.traffic.received;
	account->hits += session->hits;
	account->misses += session->misses;
	for (size_t i = 0; i < OMR_MAX_DEVICES; i++) {
		const struct omr_outpost *outpost = session->outposts[i];
		struct omr_device_account *device = &account->devices[i];
		const struct omr_usage *usage;

		if (!outpost)
			continue;
		usage = &outpost->pipe.channels->state->usage;
		device->memory += outpost->process.pid ? usage->memory : 0;
		device->launches += usage->launches;
		device->kernel_nanoseconds += usage->kernel_nanoseconds;
		device->refusals += usage->refusals;
	}
}

void omr_session_end(struct omr_session *session, const char *reason)
{
	struct omr_broker *broker = session->broker;
	struct omr_ending *ending =
		&broker->endings[broker->sessions_ended++ % OMR_LENGTH(broker->endings)];

	omr_log("session %" PRIu64 " of %s ended: %s (cache: %" PRIu64 " hits, %" PRIu64 " misses)",
		session->number, session->name.text, reason, session->hits, session->misses);
	if (session->peer.connected)
		omr_wire_send_goodbye(&session->peer.wire, reason, false);
	*ending = (struct omr_ending){.id = session->id, .key = session->key};
	snprintf(ending->reason, sizeof(ending->reason), "%s", reason);

	omr_session_add_account(session, &broker->ended);
	for (size_t i = 0; i < OMR_MAX_DEVICES; i++) {
		broker->ended.devices[i].memory = 0;
		if (session->outposts[i])
			omr_outpost_dismiss(session->outposts[i]);
	}
	TAILQ_REMOVE(&broker->sessions, session, link);
	omr_peer_free(&session->peer);
	close(session->inboxes);
	free(session);
}

bool omr_session_is_away(const struct omr_session *session)
{
	return !session->peer.connected ||
	       (session->peer.resumable && omr_now() > session->peer.heard_at + OMR_SILENCE);
}

/* Promptly, because another client could then claim the route, and be sent this one's data. */
void omr_sessions_take_closures(struct omr_broker *broker)
{
	struct omr_session *session;

	for (int closed; (closed = omr_listener_next_closed(&broker->listener)) >= 0;)
		TAILQ_FOREACH(session, &broker->sessions, link)
			if (session->descriptor == closed)
				session->peer.connected = false;
}

static void expire(struct omr_session *session)
{
	struct omr_error reason;

	omr_error_set(&reason, OMR_SYSTEM, "the connection was lost");
	if (session->peer.resumable)
		omr_error_append(&reason, ", and not resumed within %s, the server's --resume-for",
				 omr_duration_text(session->rules.resume_time).text);
	omr_session_end(session, reason.text);
}

void omr_sessions_expire(struct omr_broker *broker, uint64_t now)
{
	for (struct omr_session *session = TAILQ_FIRST(&broker->sessions), *next; session;
	     session = next) {
		next = TAILQ_NEXT(session, link);
		if (session->peer.connected &&
		    omr_listener_has_heard(&broker->listener, session->descriptor))
			session->peer.heard_at = now;
		if (!omr_session_is_away(session))
			session->away_since = 0;
		else if (!session->away_since)
			session->away_since = now;
		else if (now - session->away_since >= session->rules.resume_time)
			expire(session);
	}
}
