/* The greeting: who may start a session, and who may take one up again. */
#include <inttypes.h>
#include <string.h>

#include "core/os/file.h"
#include "core/util/units.h"
#include "server/broker/broker.h"
#include "server/common/log.h"

#define LONGEST_GRACE (60 * OMR_SECOND)

void omr_refuse(struct omr_broker *broker, const struct omr_wire *wire, const char *key,
		enum omr_refusal refusal, const char *reason)
{
	broker->refusals[refusal]++;
	omr_log("refused a session to key %s: %s", key, reason);
	omr_wire_send_goodbye(wire, reason, refusal == OMR_REFUSED_INCOMPATIBLE);
}

static bool check_versions(const Omr__Hello *hello, struct omr_error *err)
{
	if (hello->oldest_protocol > OMR_NEWEST_PROTOCOL ||
	    hello->newest_protocol < OMR_OLDEST_PROTOCOL)
		return omr_fail(err, OMR_UNSUPPORTED,
				"protocol mismatch: the client speaks versions %u to %u, and the "
				"server (omp-remote " OMR_VERSION ") %d to %d; upgrade the %s",
				hello->oldest_protocol, hello->newest_protocol, OMR_OLDEST_PROTOCOL,
				OMR_NEWEST_PROTOCOL,
				hello->oldest_protocol > OMR_NEWEST_PROTOCOL ? "server" : "client");
	if (strcmp(hello->architecture, OMR_ARCHITECTURE) != 0)
		return omr_fail(err, OMR_UNSUPPORTED,
				"architecture mismatch: the client is %.50s and the server is %s; "
				"they must be the same",
				hello->architecture, OMR_ARCHITECTURE);
	return true;
}

static bool same_key(const struct omr_key_text *a, const struct omr_key_text *b)
{
	return strcmp(a->text, b->text) == 0;
}

/* Returns how much longer a disconnected session keeps its place: most breaks are short. */
static uint64_t grace_left(const struct omr_session *session)
{
	uint64_t grace = omr_min(LONGEST_GRACE, session->rules.resume_time / 4);

	return grace - omr_min(grace, session->away_since ? omr_now() - session->away_since : 0);
}

/* `away` is the key's own session that will give way soonest, or NULL. */
static bool fail_at_limit(const char *who, const char *option, uint64_t limit,
			  const struct omr_session *away, struct omr_error *err)
{
	omr_error_set(err, OMR_SYSTEM,
		      "%s has reached the limit on sessions (%s is %" PRIu64
		      "); wait for one to end, or ask the admin to raise it",
		      who, option, limit);
	if (away)
		omr_error_append(err,
				 ". One of yours is disconnected, and gives way in %s unless it "
				 "comes back",
				 omr_duration_text(grace_left(away)).text);
	return false;
}

/* Whether one more session fits under a limit on the key's own, or on everybody's. */
static bool make_room(struct omr_broker *broker, const struct omr_key_text *key, bool only_own,
		      uint64_t limit, const char *option, struct omr_error *err)
{
	for (;;) {
		struct omr_session *session, *away = NULL;
		uint64_t count = 0;

		TAILQ_FOREACH(session, &broker->sessions, link) {
			bool own = same_key(&session->key, key);

			count += own || !only_own;
			if (own && omr_session_is_away(session) &&
			    (!away || grace_left(session) < grace_left(away)))
				away = session;
		}
		if (limit == 0 || count < limit)
			return true;
		if (!away || grace_left(away))
			return fail_at_limit(only_own ? "your key" : "the server", option, limit,
					     away, err);
		omr_error_set(
			err, OMR_SYSTEM,
			"it was disconnected, and gave way to a new session of the same key (%s is %" PRIu64
			")",
			option, limit);
		omr_session_end(away, err->text);
	}
}

static struct omr_session *start(struct omr_broker *broker, const Omr__Hello *hello,
				 const struct omr_key_text *key, enum omr_refusal *refusal,
				 struct omr_error *err)
{
	const struct omr_rules *rules = &broker->options.rules;
	struct omr_client_name name;

	/* Asked again, because a connection can outlast its key's authorisation. */
	if (!omr_gate_look_up(&broker->gate, key, &name, err))
		*refusal = OMR_REFUSED_UNAUTHORISED;
	else if (!check_versions(hello, err))
		*refusal = OMR_REFUSED_INCOMPATIBLE;
	else if (broker->stop_at &&
		 !omr_fail(err, OMR_SYSTEM, "the server is shutting down; try again later"))
		*refusal = OMR_REFUSED_STOPPING;
	else if (!make_room(broker, key, true, rules->max_sessions_per_key,
			    "--max-sessions-per-key", err))
		*refusal = OMR_REFUSED_MAX_SESSIONS_PER_KEY;
	else if (!make_room(broker, key, false, rules->max_sessions, "--max-sessions", err))
		*refusal = OMR_REFUSED_MAX_SESSIONS;
	else
		return omr_session_start(broker, hello, key, &name, err);
	return NULL;
}

static struct omr_session *find(const struct omr_broker *broker, uint64_t id,
				const struct omr_key_text *key)
{
	struct omr_session *session;

	TAILQ_FOREACH(session, &broker->sessions, link)
		if (id && session->id == id && same_key(&session->key, key))
			return session;
	return NULL;
}

static const char *fate_of(const struct omr_broker *broker, const Omr__Hello *hello,
			   const struct omr_key_text *key)
{
	if (hello->incarnation != broker->incarnation)
		return "the server has restarted, and the device's data is lost; run the program again";
	for (size_t i = 0; i < OMR_LENGTH(broker->endings); i++)
		if (broker->endings[i].id == hello->session &&
		    same_key(&broker->endings[i].key, key))
			return broker->endings[i].reason;
	return "it no longer exists; the client may have been away for longer than --resume-for";
}

static void send_welcome(const struct omr_session *session, const Omr__Hello *hello)
{
	struct omr_broker *broker = session->broker;
	struct omr_machine_id machine = omr_machine_id();
	Omr__Packet packet = OMR__PACKET__INIT;
	Omr__Welcome welcome = OMR__WELCOME__INIT;

	welcome.protocol = (uint32_t)omr_min(hello->newest_protocol, OMR_NEWEST_PROTOCOL);
	welcome.capabilities = session->peer.capabilities;
	welcome.software_version = OMR_VERSION;
	welcome.devices = broker->inventory.devices;
	welcome.n_devices = broker->inventory.count;
	welcome.resume_milliseconds = session->rules.resume_time / OMR_MILLISECOND;
	welcome.max_request_size = session->rules.policy.limits.request_size;
	welcome.incarnation = broker->incarnation;
	welcome.machine = machine.text;
	welcome.port = broker->listener.endpoint.port;
	packet.body_case = OMR__PACKET__BODY_WELCOME;
	packet.welcome = &welcome;
	packet.received = session->peer.received;
	omr_wire_send(&session->peer.wire, &packet);
}

/* From here on, what is still to come from an earlier connection belongs to no session. */
static struct omr_session *connect_session(struct omr_session *session, const struct omr_wire *wire,
					   const struct omr_delivery *delivery)
{
	const Omr__Packet *packet = delivery->packet;
	struct omr_error err;

	session->peer.wire = *wire;
	session->descriptor = delivery->descriptor;
	session->attempt = packet->hello->attempt;
	session->away_since = 0;
	if (!omr_peer_connect(&session->peer, packet->received, &err)) {
		session->peer.connected = true; /* to be told why */
		omr_session_end(session, err.text);
		return NULL;
	}
	send_welcome(session, packet->hello);
	return session;
}

struct omr_session *omr_admit(struct omr_broker *broker, const struct omr_wire *wire,
			      const struct omr_delivery *delivery)
{
	const Omr__Hello *hello = delivery->packet->hello;
	const struct omr_key_text *key = &delivery->sender;
	struct omr_session *session = find(broker, hello->session, key);
	enum omr_refusal refusal = OMR_REFUSED_OTHERWISE;
	struct omr_error err;

	/* Or the end of an earlier connection with the same descriptor would be taken for this
	 * one's. */
	omr_sessions_take_closures(broker);
	if (hello->leaving) {
		if (session)
			omr_session_end(session, OMR_CLIENT_LEFT);
		omr_wire_send_goodbye(wire, OMR_CLIENT_LEFT, false);
		return NULL;
	}
	/* An attempt that the client has given up may arrive after a later one. */
	if (session && hello->attempt > session->attempt) {
		broker->resumptions++;
		omr_log("session %" PRIu64 " of %s resumed", session->number, session->name.text);
		return connect_session(session, wire, delivery);
	}
	if (session)
		omr_error_set(&err, OMR_INVALID, "the session has a later connection");
	else if (hello->incarnation)
		omr_error_set(&err, OMR_INVALID, "%s", fate_of(broker, hello, key));
	else if ((session = start(broker, hello, key, &refusal, &err)))
		return connect_session(session, wire, delivery);
	omr_refuse(broker, wire, key->text, refusal, err.text);
	return NULL;
}
