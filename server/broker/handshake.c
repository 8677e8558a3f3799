/* Answers Hello: decides whether a client may start a session or resume one. */
#include <inttypes.h>
#include <string.h>

#include "core/os/file.h"
#include "core/util/text.h"
#include "core/util/units.h"
#include "server/broker/broker.h"
#include "server/common/log.h"

#define LONGEST_GRACE (60 * OMR_SECOND)

void omr_handshake_refuse(struct omr_broker *broker, const struct omr_zmq_socket *zmq,
			  const char *key, enum omr_refusal_reason refusal, const char *reason)
{
	broker->refusals[refusal]++;
	omr_log("refused a session to key %s: %s", key, reason);
	omr_zmq_send_goodbye(zmq, reason, refusal == OMR_REFUSED_INCOMPATIBLE);
}

static bool check_versions(const Omr__Hello *hello, struct omr_error *err)
{
	if (!omr_transport_check_protocol(hello->software_version, hello->protocol, OMR_VERSION,
					  OMR_PROTOCOL, err))
		return false;
	if (strcmp(hello->architecture, OMR_ARCHITECTURE) != 0)
		return omr_fail(err, OMR_ERR_UNSUPPORTED,
				"architecture mismatch: the client is %.50s and the server is %s; "
				"they must be the same",
				hello->architecture, OMR_ARCHITECTURE);
	return true;
}

static bool check_not_stopping(const struct omr_broker *broker, struct omr_error *err)
{
	return !broker->stop_at ||
	       omr_fail(err, OMR_ERR_SYSTEM, "the server is shutting down; try again later");
}

static bool same_key(const struct omr_key_text *a, const struct omr_key_text *b)
{
	return strcmp(a->text, b->text) == 0;
}

/* Returns how much longer a disconnected session is safe from eviction. Most outages are short. */
static uint64_t grace_left(const struct omr_broker_session *session)
{
	uint64_t grace = omr_min(LONGEST_GRACE, session->reloadable.resume_time / 4);

	return grace -
	       omr_min(grace, session->disconnected_at ? omr_now() - session->disconnected_at : 0);
}

/* Fails for a session limit. `disconnected` is the key's next session to be evicted, or NULL. */
static bool fail_at_limit(const char *who, const char *option, uint64_t limit,
			  const struct omr_broker_session *disconnected, struct omr_error *err)
{
	omr_error_set(err, OMR_ERR_SYSTEM,
		      "%s has reached the limit on sessions (%s is %" PRIu64
		      "); wait for one to end, or ask the admin to raise it",
		      who, option, limit);
	if (disconnected)
		omr_error_append(err,
				 ". One of yours is disconnected, and gives way in %s unless it "
				 "comes back",
				 omr_duration_text(grace_left(disconnected)).text);
	return false;
}

/*
 * Returns true if one more session fits under `limit`, which counts the key's sessions if
 * `only_own` and otherwise all. To make room, it evicts the key's long-disconnected sessions.
 */
static bool make_room(struct omr_broker *broker, const struct omr_key_text *key, bool only_own,
		      uint64_t limit, const char *option, struct omr_error *err)
{
	for (;;) {
		struct omr_broker_session *session, *disconnected = NULL;
		struct omr_text reason;
		uint64_t count = 0;

		TAILQ_FOREACH(session, &broker->sessions, link) {
			bool own = same_key(&session->key, key);

			count += own || !only_own;
			if (own && omr_broker_session_is_disconnected(session) &&
			    (!disconnected || grace_left(session) < grace_left(disconnected)))
				disconnected = session;
		}
		if (limit == 0 || count < limit)
			return true;
		if (!disconnected || grace_left(disconnected))
			return fail_at_limit(only_own ? "your key" : "the server", option, limit,
					     disconnected, err);
		reason =
			omr_text_format("it was disconnected, and gave way to a new session of the "
					"same key (%s is %" PRIu64 ")",
					option, limit);
		omr_broker_session_end(disconnected, reason.text);
	}
}

static struct omr_broker_session *start_session(struct omr_broker *broker, const Omr__Hello *hello,
						const struct omr_key_text *key,
						enum omr_refusal_reason *refusal,
						struct omr_error *err)
{
	const struct omr_reloadable_options *reloadable = &broker->options.reloadable;
	struct omr_client_name name;

	/* Check the key again, because a connection can outlast its key's authorisation. */
	if (!omr_zap_look_up(&broker->zap, key, &name, err))
		*refusal = OMR_REFUSED_UNAUTHORISED;
	else if (!check_versions(hello, err))
		*refusal = OMR_REFUSED_INCOMPATIBLE;
	else if (!check_not_stopping(broker, err))
		*refusal = OMR_REFUSED_STOPPING;
	else if (!make_room(broker, key, true, reloadable->max_sessions_per_key,
			    "--max-sessions-per-key", err))
		*refusal = OMR_REFUSED_MAX_SESSIONS_PER_KEY;
	else if (!make_room(broker, key, false, reloadable->max_sessions, "--max-sessions", err))
		*refusal = OMR_REFUSED_MAX_SESSIONS;
	else
		return omr_broker_session_start(broker, hello, key, &name, err);
	return NULL;
}

static struct omr_broker_session *find_session(const struct omr_broker *broker, uint64_t id,
					       const struct omr_key_text *key)
{
	struct omr_broker_session *session;

	TAILQ_FOREACH(session, &broker->sessions, link)
		if (session->id == id && same_key(&session->key, key))
			return session;
	return NULL;
}

static const char *end_reason(const struct omr_broker *broker, const Omr__Hello *hello,
			      const struct omr_key_text *key)
{
	if (hello->server_instance != broker->server_instance)
		return "the server has restarted, and the device's data is lost; run the program again";
	for (size_t i = 0; i < OMR_LENGTH(broker->recently_ended); i++)
		if (broker->recently_ended[i].id == hello->session &&
		    same_key(&broker->recently_ended[i].key, key))
			return broker->recently_ended[i].reason;
	return "it no longer exists; the client may have been away for longer than --resume-for";
}

static void send_welcome(const struct omr_broker_session *session)
{
	struct omr_broker *broker = session->broker;
	struct omr_boot_id machine = omr_boot_id();
	Omr__Welcome welcome = OMR__WELCOME__INIT;
	Omr__Packet packet =
		OMR_PACKET(WELCOME, .welcome = &welcome, .received = session->transport.received);

	welcome.protocol = OMR_PROTOCOL;
	welcome.cache = session->transport.cache != NULL;
	welcome.software_version = OMR_VERSION;
	welcome.devices = broker->inventory.devices;
	welcome.n_devices = broker->inventory.count;
	welcome.resume_milliseconds = session->reloadable.resume_time / OMR_MILLISECOND;
	welcome.max_request_size = session->reloadable.policy.limits.request_size;
	welcome.server_instance = broker->server_instance;
	welcome.machine = machine.text;
	welcome.port = broker->listener.endpoint.port;
	omr_zmq_send(&session->transport.zmq, &packet);
}

/* Attaches the session to a connection. Late packets from earlier ones then match no session. */
static struct omr_broker_session *connect_session(struct omr_broker_session *session,
						  const struct omr_zmq_socket *zmq,
						  const struct omr_received *message)
{
	const Omr__Packet *packet = message->packet;
	struct omr_error err;

	session->transport.zmq = *zmq;
	session->descriptor = message->descriptor;
	session->attempt = packet->hello->attempt;
	session->disconnected_at = 0;
	if (!omr_transport_connect(&session->transport, packet->received, &err)) {
		session->transport.connected = true; /* to be told why */
		omr_broker_session_end(session, err.text);
		return NULL;
	}
	send_welcome(session);
	return session;
}

struct omr_broker_session *omr_handshake_answer_hello(struct omr_broker *broker,
						      const struct omr_zmq_socket *zmq,
						      const struct omr_received *message)
{
	const Omr__Hello *hello = message->packet->hello;
	const struct omr_key_text *key = &message->sender;
	struct omr_broker_session *session = find_session(broker, hello->session, key);
	enum omr_refusal_reason refusal = OMR_REFUSED_OTHERWISE;
	struct omr_error err;

	/* Take closes first, since this connection may reuse a closed one's descriptor. */
	omr_sessions_mark_disconnected(broker);
	if (hello->leaving) {
		if (session)
			omr_broker_session_end(session, OMR_GOODBYE_REASON);
		omr_zmq_send_goodbye(zmq, OMR_GOODBYE_REASON, false);
		return NULL;
	}
	/* An attempt that the client has given up may arrive after a later one. */
	if (session && hello->attempt > session->attempt) {
		broker->resumptions++;
		omr_log("session %" PRIu64 " of %s resumed", session->number, session->name.text);
		return connect_session(session, zmq, message);
	}
	if (session)
		omr_error_set(&err, OMR_ERR_INVALID, "the session has a later connection");
	else if (hello->server_instance)
		omr_error_set(&err, OMR_ERR_INVALID, "%s", end_reason(broker, hello, key));
	else if ((session = start_session(broker, hello, key, &refusal, &err)))
		return connect_session(session, zmq, message);
	omr_handshake_refuse(broker, zmq, key->text, refusal, err.text);
	return NULL;
}
