#include "client/link/server_session.h"

#include <stdlib.h>
#include <string.h>

#include "client/common/tunnel_status.h"
#include "core/os/file.h"
#include "core/util/text.h"
#include "core/util/units.h"

#define WELCOME_TIMEOUT (30 * OMR_SECOND)
#define MIN_RETRY_DELAY (20 * OMR_MILLISECOND)
#define MAX_RETRY_DELAY (2 * OMR_SECOND)
#define POLL_INTERVAL (20 * OMR_MILLISECOND)
#define LOCAL_REFUSAL_TIME (2 * OMR_SECOND)
/* A Goodbye that takes longer is queued behind data, and a new connection will overtake it. */
#define GOODBYE_TIMEOUT (500 * OMR_MILLISECOND)
#define FLUSH_TIMEOUT (100 * OMR_MILLISECOND)
#define SHORTEST_LEAVING_TIME (4 * OMR_SECOND)

enum {
	LINGER_MILLISECONDS = 2000,
	FIRST_ATTEMPTS = 3,
};

bool omr_server_session_open(struct omr_server_session *session,
			     const struct omr_client_context *client,
			     const struct omr_address *address, uint64_t id, struct omr_error *err)
{
	*session = (struct omr_server_session){
		.state = OMR_SERVER_SESSION_ENDED,
		.client = client,
		.address = address,
		.name = address->name,
		.id = id,
		.lost_at = omr_now(),
		.attempt = {.context = client->context,
			    .keys = &client->keys,
			    .server = &address->key,
			    .urls = &session->urls},
	};
	if (!omr_arena_init(&session->arena, OMR_MAX_PACKET, err))
		return false;
	if (!omr_endpoint_resolve(&address->endpoint, &session->urls, err)) {
		err->cause = OMR_ERR_UNREACHABLE;
		return false;
	}
	if (!omr_connect_start(&session->attempt, err))
		return false;
	session->state = OMR_SERVER_SESSION_STARTING;
	return true;
}

void omr_server_session_close(struct omr_server_session *session)
{
	omr_connect_close(&session->attempt, session->lingers ? LINGER_MILLISECONDS : 0);
	omr_transport_free(&session->transport);
	free(session->urls.at);
	omr_arena_free(&session->arena);
	omr_arena_free(&session->welcome_arena);
}

/* Closes the attempt and schedules the next. The delay grows with the time without a connection. */
static void close_attempt(struct omr_server_session *session)
{
	uint64_t now = omr_now();

	omr_connect_close(&session->attempt, 0);
	session->hello_sent = session->transport.connected = false;
	session->retry_at =
		now + omr_min(MIN_RETRY_DELAY + (now - session->lost_at) / 4, MAX_RETRY_DELAY);
}

void omr_server_session_leave(struct omr_server_session *session)
{
	if (session->state == OMR_SERVER_SESSION_ENDED)
		return;
	session->lost_at = omr_now();
	if (session->hello_sent) {
		session->written_before_goodbye = omr_connect_bytes_written(&session->attempt);
		omr_zmq_send_goodbye(&session->transport.zmq, "", false);
	}
	session->state = OMR_SERVER_SESSION_LEAVING;
	session->transport.connected = false;
}

bool omr_server_session_is_flushing(const struct omr_server_session *session)
{
	return session->state == OMR_SERVER_SESSION_LEAVING && session->hello_sent &&
	       omr_now() < session->lost_at + FLUSH_TIMEOUT &&
	       omr_connect_bytes_written(&session->attempt) <= session->written_before_goodbye;
}

void omr_server_session_abort(struct omr_server_session *session)
{
	session->lingers = session->state == OMR_SERVER_SESSION_CONNECTED;
	omr_server_session_leave(session);
	session->state = OMR_SERVER_SESSION_ENDED;
}

/* Returns how long to keep sending Goodbye: as long as the server would keep the session. */
static uint64_t leaving_time(const struct omr_server_session *session)
{
	return omr_max(session->welcome ? omr_server_session_resume_time(session) : 0,
		       SHORTEST_LEAVING_TIME);
}

/*
 * Returns true if a server on this machine, reached directly, has refused connections for a while.
 * For any other server, a refusal may come from a tunnel or a firewall.
 */
static bool local_server_is_gone(struct omr_server_session *session)
{
	const Omr__Welcome *welcome = session->welcome;

	if (session->attempt.state != OMR_CONNECT_REFUSED)
		session->refused_since = 0;
	else if (!session->refused_since)
		session->refused_since = omr_now();
	return session->refused_since && omr_now() - session->refused_since >= LOCAL_REFUSAL_TIME &&
	       welcome->port == session->address->endpoint.port && welcome->machine[0] &&
	       strcmp(welcome->machine, omr_boot_id().text) == 0;
}

static bool begin_resuming(struct omr_server_session *session, bool stalled, struct omr_error *err)
{
	if (omr_server_session_resume_time(session) == 0)
		return omr_diagnostics_fail_resume(session, "its --resume-for is 0", err);
	session->state = OMR_SERVER_SESSION_RESUMING;
	session->lost_at = omr_now();
	session->refused_since = 0;
	session->down_since = stalled ? session->transport.heard_at : session->lost_at;
	omr_diagnostics_post_loss(session, stalled ? "has stalled" : "was lost");
	return true;
}

static bool try_resuming_again(struct omr_server_session *session, struct omr_error *err)
{
	struct omr_text why;

	if (session->attempt.state == OMR_CONNECT_AUTH_FAILED)
		return omr_diagnostics_fail_resume(session, "your key is no longer authorised",
						   err);
	if (local_server_is_gone(session))
		return omr_diagnostics_fail_resume(session, "the server is no longer running", err);
	if (session->attempt.state == OMR_CONNECT_REFUSED &&
	    omr_tunnel_status_get(session->address->tunnel, NULL) == OMR_TUNNEL_GONE)
		return omr_diagnostics_fail_resume(session, "omp-remote-tunnel has ended", err);
	if (omr_now() - session->lost_at < omr_server_session_resume_time(session))
		return true;
	why = omr_text_format("it could not be resumed within %s, the server's --resume-for",
			      omr_duration_text(omr_server_session_resume_time(session)).text);
	return omr_diagnostics_fail_resume(session, why.text, err);
}

/* Returns true to retry a first connection. Most failures are mistakes, to be reported at once. */
static bool may_start_again(const struct omr_server_session *session)
{
	if (session->attempt.state == OMR_CONNECT_REFUSED ||
	    session->attempt.state == OMR_CONNECT_AUTH_FAILED)
		return false;
	return omr_tunnel_status_get(session->address->tunnel, NULL) == OMR_TUNNEL_RUNNING ||
	       (session->attempt.state == OMR_CONNECT_DROPPED &&
		session->attempt_number < FIRST_ATTEMPTS);
}

/* Closes an attempt that has ended or stalled. Fails unless the session can go on. */
static bool handle_failed_attempt(struct omr_server_session *session, struct omr_error *err)
{
	bool stalled = session->attempt.state == OMR_CONNECT_OPEN, ok = true;

	/* A Goodbye that has already arrived gives a better reason than the attempt's state. */
	while (session->hello_sent && omr_zmq_has_input(session->attempt.socket))
		if (!omr_server_session_receive(session, err))
			return false;
	if (session->state == OMR_SERVER_SESSION_STARTING)
		ok = may_start_again(session) || omr_diagnostics_fail_start(session, err);
	else if (session->state == OMR_SERVER_SESSION_CONNECTED)
		ok = begin_resuming(session, stalled, err);
	else if (session->state == OMR_SERVER_SESSION_RESUMING)
		ok = try_resuming_again(session, err);
	else if (omr_connect_is_refused_locally(&session->attempt) ||
		 session->attempt.state == OMR_CONNECT_AUTH_FAILED)
		session->state = OMR_SERVER_SESSION_ENDED;
	close_attempt(session);
	return ok;
}

static bool has_stalled(const struct omr_server_session *session, uint64_t now)
{
	const struct omr_connect_attempt *attempt = &session->attempt;

	if (attempt->state != OMR_CONNECT_OPEN)
		return false;
	switch (session->state) {
	case OMR_SERVER_SESSION_CONNECTED:
		return now > session->transport.heard_at + OMR_STALL_TIMEOUT &&
		       omr_connect_idle_time(attempt) > OMR_STALL_TIMEOUT;
	case OMR_SERVER_SESSION_LEAVING:
		return attempt->since < session->lost_at ? now > session->lost_at + GOODBYE_TIMEOUT
							 : now > attempt->since + OMR_STALL_TIMEOUT;
	default:
		return now > attempt->since + (session->state == OMR_SERVER_SESSION_STARTING
						       ? WELCOME_TIMEOUT
						       : OMR_STALL_TIMEOUT);
	}
}

static bool advance(struct omr_server_session *session, struct omr_error *err)
{
	struct omr_connect_attempt *attempt = &session->attempt;
	uint64_t now = omr_now();

	if (attempt->state == OMR_CONNECT_CLOSED) {
		if (now < session->retry_at)
			return true;
		session->attempt_number++;
		if (!omr_diagnostics_check_stop_reason(session, err) ||
		    !omr_connect_start(attempt, err))
			return false;
	} else if ((session->has_events || attempt->state != OMR_CONNECT_OPEN) &&
		   !omr_connect_advance(attempt, err)) {
		return false;
	}
	if (attempt->state == OMR_CONNECT_OPEN && !session->hello_sent)
		omr_server_session_send_hello(session);
	return (attempt->state <= OMR_CONNECT_OPEN && !has_stalled(session, now)) ||
	       handle_failed_attempt(session, err);
}

bool omr_server_session_service(struct omr_server_session *session, uint64_t *timeout,
				struct omr_error *err)
{
	if (session->state == OMR_SERVER_SESSION_LEAVING &&
	    omr_now() - session->lost_at > leaving_time(session))
		session->state = OMR_SERVER_SESSION_ENDED;
	if (session->state == OMR_SERVER_SESSION_ENDED)
		return true;
	if (!advance(session, err)) {
		session->state = OMR_SERVER_SESSION_ENDED;
		return false;
	}
	omr_transport_service(&session->transport, omr_now(), timeout);
	if (!session->transport.connected)
		*timeout = omr_min(*timeout, POLL_INTERVAL);
	return true;
}
