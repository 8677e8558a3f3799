/* Words the messages about a connection that fails or resumes. */
#include <poll.h>

#include "client/common/tunnel_status.h"
#include "client/link/server_session.h"
#include "core/util/clock.h"
#include "core/util/text.h"
#include "core/util/units.h"

#define STOP_REASON_TIMEOUT (5 * OMR_SECOND)
#define STOP_REASON_INTERVAL (20 * OMR_MILLISECOND)

static void post(const struct omr_server_session *session, struct omr_text line)
{
	if (session->streams)
		omr_notices_post(&session->streams->channel->shm->channels->state->link.notices,
				 line.text);
}

void omr_diagnostics_post_loss(const struct omr_server_session *session, const char *what)
{
	post(session,
	     omr_text_format("the connection to %s %s; reconnecting, for up to %s",
			     session->name.text, what,
			     omr_duration_text(omr_server_session_resume_time(session)).text));
}

void omr_diagnostics_post_resumed(const struct omr_server_session *session)
{
	post(session,
	     omr_text_format("reconnected to %s after %s, with nothing lost", session->name.text,
			     omr_duration_text(omr_now() - session->lost_at).text));
}

bool omr_diagnostics_check_stop_reason(const struct omr_server_session *session,
				       struct omr_error *err)
{
	return omr_tunnel_status_get(session->address->tunnel, err) != OMR_TUNNEL_FAILED;
}

void omr_diagnostics_await_stop_reason(const struct omr_server_session *session)
{
	uint64_t deadline = omr_now() + STOP_REASON_TIMEOUT;

	while (omr_tunnel_status_get(session->address->tunnel, NULL) == OMR_TUNNEL_RUNNING &&
	       omr_now() < deadline)
		poll(NULL, 0, STOP_REASON_INTERVAL / OMR_MILLISECOND);
}

bool omr_diagnostics_fail_resume(const struct omr_server_session *session, const char *why,
				 struct omr_error *err)
{
	return omr_diagnostics_check_stop_reason(session, err) &&
	       omr_fail(err, OMR_ERR_SYSTEM,
			"server %s: the connection was lost, and the device's data with it: %s\n"
			"Check the network and the server's log, then run the program again.",
			session->name.text, why);
}

static bool fail_unreachable(const struct omr_server_session *session, const char *what,
			     struct omr_error *err)
{
	return omr_fail(err, OMR_ERR_UNREACHABLE,
			"no server at %s: %s\nCheck the address, that `omp-remoted serve` runs "
			"there, and that no firewall blocks the port.",
			session->name.text, what);
}

static bool fail_refused(const struct omr_server_session *session, struct omr_error *err)
{
	if (omr_tunnel_status_get(session->address->tunnel, NULL) == OMR_TUNNEL_GONE)
		return omr_fail(err, OMR_ERR_UNREACHABLE,
				"server %s was stopped when the program that `omp-remote run` "
				"started had ended\nLet that program wait for this one.",
				session->name.text);
	return fail_unreachable(session, "the connection was refused", err);
}

static bool fail_unauthorised(const struct omr_server_session *session, struct omr_error *err)
{
	if (session->attempt.keys_unreadable)
		return omr_fail(
			err, OMR_ERR_UNAUTHORISED,
			"server %s: it cannot tell whether your key is authorised, because its "
			"file of keys is wrong or unreadable\nAsk its admin to look at the log.",
			session->name.text);
	return omr_fail(err, OMR_ERR_UNAUTHORISED,
			"server %s: your key is not authorised. Ask its admin to run:\n"
			"  omp-remoted authorize %s YOUR-NAME",
			session->name.text, omr_key_text(&session->client->keys.public_key).text);
}

static bool fail_handshake(const struct omr_server_session *session, struct omr_error *err)
{
	switch (omr_connect_identify_listener(&session->attempt)) {
	case OMR_LISTENER_CLOSES:
		return omr_fail(
			err, OMR_ERR_UNREACHABLE,
			"no server at %s: something took the connection and sent nothing, as "
			"a tunnel with nothing behind it does\nCheck where the tunnel leads, "
			"and that `omp-remoted serve` runs there.",
			session->name.text);
	case OMR_LISTENER_FOREIGN:
		return fail_unreachable(session, "another kind of program has the port", err);
	default:
		return omr_fail(err, OMR_ERR_WRONG_KEY,
				"server %s: wrong server key: it broke off the handshake\n"
				"Compare %s with what `omp-remoted key` prints there.",
				session->name.text, omr_key_text(&session->address->key).text);
	}
}

bool omr_diagnostics_fail_start(const struct omr_server_session *session, struct omr_error *err)
{
	if (!omr_diagnostics_check_stop_reason(session, err))
		return false;
	switch (session->attempt.state) {
	case OMR_CONNECT_REFUSED:
		return fail_refused(session, err);
	case OMR_CONNECT_TIMEOUT:
		return fail_unreachable(session, "nothing answered in time", err);
	case OMR_CONNECT_DROPPED:
		return fail_unreachable(session, "the connection was lost during the handshake",
					err);
	case OMR_CONNECT_AUTH_FAILED:
		return fail_unauthorised(session, err);
	case OMR_CONNECT_HANDSHAKE_FAILED:
		return fail_handshake(session, err);
	default:
		return fail_unreachable(
			session, "something took the connection, but did not answer in time", err);
	}
}
