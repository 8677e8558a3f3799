/*
 * Ends the sessions and deletes the cached data of a key that leaves the authorised keys file. A
 * file that is missing, empty, invalid or half written revokes nothing.
 */
#include <string.h>

#include "server/auth/key_reader.h"
#include "server/broker/broker.h"
#include "server/common/log.h"

/* Delays a purge until the ended sessions' workers have exited, and add no more to the cache. */
#define PURGE_DELAY (2 * OMR_SECOND)

static void log_file_error(struct omr_broker *broker)
{
	const struct omr_authorized_keys *keys = &broker->zap.keys;
	struct omr_text *logged = &broker->revocation.logged;

	/* A new server has no authorised keys file. */
	if (keys->state == OMR_KEYS_ABSENT && TAILQ_EMPTY(&broker->sessions))
		return;
	if (strcmp(logged->text, keys->error.text) != 0)
		omr_log("no session is revoked until this is mended: %s", keys->error.text);
	*logged = omr_text_format("%s", keys->error.text);
}

static void end_revoked_sessions(struct omr_broker *broker)
{
	for (struct omr_broker_session *session = TAILQ_FIRST(&broker->sessions), *next; session;
	     session = next) {
		struct omr_client_name name;

		next = TAILQ_NEXT(session, link);
		if (!omr_zap_look_up(&broker->zap, &session->key, &name, NULL))
			omr_broker_session_end(session, "the server's admin has revoked the key");
	}
}

/* Revokes every key that is not in `broker->zap.keys`. The file must not have been half written. */
static void enforce(struct omr_broker *broker)
{
	struct omr_revocation *revocation = &broker->revocation;

	if (broker->zap.keys.state != OMR_KEYS_COMPLETE) {
		log_file_error(broker);
		return;
	}
	revocation->logged.text[0] = '\0';
	end_revoked_sessions(broker);
	if (broker->cache)
		revocation->purge_at = omr_now() + PURGE_DELAY;
}

uint64_t omr_revocation_request_check(struct omr_broker *broker, bool at_once)
{
	uint64_t check = omr_key_reader_request();

	if (at_once)
		broker->revocation.forced_check = check;
	return check;
}

void omr_revocation_handle_check(struct omr_broker *broker)
{
	struct omr_key_check check = omr_key_reader_result(&broker->zap.keys);
	uint64_t forced_check = broker->revocation.forced_check;

	if ((check.has_read && check.settled) ||
	    (broker->zap.checked < forced_check && forced_check <= check.number))
		enforce(broker);
	broker->revocation.settled = check.settled;
	broker->zap.checked = check.number;
}

void omr_revocation_purge(struct omr_broker *broker)
{
	struct omr_revocation *revocation = &broker->revocation;
	const struct omr_authorized_keys *keys = &broker->zap.keys;
	omr_key_list kept = {0};
	struct omr_error err;

	if (!revocation->purge_at || !revocation->settled || keys->state != OMR_KEYS_COMPLETE)
		return;
	revocation->purge_at = 0;
	if (omr_authorized_keys_list(keys, &kept, &err))
		omr_cache_purge(broker->cache, kept);
	else
		omr_log("cannot delete revoked keys' data from the cache: %s", err.text);
}

void omr_revocation_periodic_check(struct omr_broker *broker, uint64_t now)
{
	omr_key_reader_request();
	if (now >= broker->revocation.purge_at)
		omr_revocation_purge(broker);
}
