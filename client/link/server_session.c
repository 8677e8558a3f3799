#include "client/link/server_session.h"

#include <stdlib.h>
#include <string.h>

#include "core/os/file.h"
#include "core/util/units.h"

#define GREETING_TIME (30 * OMR_SECOND)
#define SHORTEST_PAUSE (20 * OMR_MILLISECOND)
#define LONGEST_PAUSE (2 * OMR_SECOND)
#define TICK (20 * OMR_MILLISECOND)
#define CONCLUSIVE_REFUSAL (2 * OMR_SECOND)
/* A goodbye that takes longer is behind a queue of data, and a new connection will overtake it. */
#define GOODBYE_TIME (500 * OMR_MILLISECOND)
#define HANDOVER_TIME (100 * OMR_MILLISECOND)
#define SHORTEST_LEAVING_TIME (4 * OMR_SECOND)

enum {
	LINGER_MILLISECONDS = 2000,
	FIRST_ATTEMPTS = 3,
};

bool omr_server_session_open(struct omr_server_session *connection,
			     const struct omr_client_context *caller,
			     const struct omr_address *address, uint64_t session,
			     struct omr_error *err)
{
	*connection = (struct omr_server_session){
		.state = OMR_SERVER_SESSION_ENDED,
		.caller = caller,
		.address = address,
		.name = address->name,
		.session = session,
		.lost_at = omr_now(),
		.dial = {.context = caller->context,
			 .keys = &caller->keys,
			 .server = &address->key,
			 .urls = &connection->urls},
		.peer.resumable = true,
	};
	if (!omr_arena_init(&connection->arena, OMR_MAX_PACKET, err))
		return false;
	if (!omr_endpoint_resolve(&address->endpoint, &connection->urls, err)) {
		err->cause = OMR_ERR_UNREACHABLE;
		return false;
	}
	if (!omr_connect_start(&connection->dial, err))
		return false;
	connection->state = OMR_SERVER_SESSION_STARTING;
	return true;
}

void omr_server_session_close(struct omr_server_session *connection)
{
	omr_connect_close(&connection->dial, connection->lingers ? LINGER_MILLISECONDS : 0);
	omr_transport_free(&connection->peer);
	free(connection->urls.at);
	omr_arena_free(&connection->arena);
	omr_arena_free(&connection->welcome_arena);
}

/* The pause grows with the time that the server has been away. */
static void hang_up(struct omr_server_session *connection)
{
	uint64_t now = omr_now();

	omr_connect_close(&connection->dial, 0);
	connection->hello_sent = connection->peer.connected = false;
	connection->redial_at =
		now + omr_min(SHORTEST_PAUSE + (now - connection->lost_at) / 4, LONGEST_PAUSE);
}

void omr_server_session_leave(struct omr_server_session *connection)
{
	if (connection->state == OMR_SERVER_SESSION_ENDED)
		return;
	connection->lost_at = omr_now();
	if (connection->hello_sent) {
		connection->written_before_goodbye = omr_connect_bytes_written(&connection->dial);
		omr_zmq_send_goodbye(&connection->peer.zmq, "", false);
	}
	connection->state = OMR_SERVER_SESSION_LEAVING;
	connection->peer.connected = false;
}

bool omr_server_session_is_flushing(const struct omr_server_session *connection)
{
	return connection->state == OMR_SERVER_SESSION_LEAVING && connection->hello_sent &&
	       omr_now() < connection->lost_at + HANDOVER_TIME &&
	       omr_connect_bytes_written(&connection->dial) <= connection->written_before_goodbye;
}

void omr_server_session_abort(struct omr_server_session *connection)
{
	connection->lingers = connection->state == OMR_SERVER_SESSION_CONNECTED;
	omr_server_session_leave(connection);
	connection->state = OMR_SERVER_SESSION_ENDED;
}

/* Returns how long to try to say goodbye: for as long as the server would keep the session. */
static uint64_t leaving_time(const struct omr_server_session *connection)
{
	return omr_max(connection->welcome ? omr_server_session_resume_time(connection) : 0,
		       SHORTEST_LEAVING_TIME);
}

/* Elsewhere, a refusal may be only a tunnel's or a firewall's. */
static bool server_is_evidently_gone(struct omr_server_session *connection)
{
	const Omr__Welcome *welcome = connection->welcome;

	if (connection->dial.state != OMR_CONNECT_REFUSED)
		connection->refused_since = 0;
	else if (!connection->refused_since)
		connection->refused_since = omr_now();
	return connection->refused_since &&
	       omr_now() - connection->refused_since >= CONCLUSIVE_REFUSAL &&
	       welcome->port == connection->address->endpoint.port && welcome->machine[0] &&
	       strcmp(welcome->machine, omr_boot_id().text) == 0;
}

static bool begin_resuming(struct omr_server_session *connection, const char *what,
			   struct omr_error *err)
{
	if (omr_server_session_resume_time(connection) == 0)
		return omr_diagnostics_fail_resume(connection, "its --resume-for is 0", err);
	connection->state = OMR_SERVER_SESSION_RESUMING;
	connection->lost_at = omr_now();
	connection->refused_since = 0;
	omr_diagnostics_post_loss(connection, what);
	return true;
}

static bool try_resuming_again(struct omr_server_session *connection, struct omr_error *err)
{
	struct omr_error why;

	if (connection->dial.state == OMR_CONNECT_AUTH_FAILED)
		return omr_diagnostics_fail_resume(connection, "your key is no longer authorised",
						   err);
	if (server_is_evidently_gone(connection))
		return omr_diagnostics_fail_resume(connection, "the server is no longer running",
						   err);
	if (omr_now() - connection->lost_at < omr_server_session_resume_time(connection))
		return true;
	omr_error_set(&why, OMR_ERR_SYSTEM,
		      "it could not be resumed within %s, the server's --resume-for",
		      omr_duration_text(omr_server_session_resume_time(connection)).text);
	return omr_diagnostics_fail_resume(connection, why.text, err);
}

/* A first connection mostly fails by some mistake, which should be named at once. */
static bool may_start_again(const struct omr_server_session *connection)
{
	if (connection->dial.state == OMR_CONNECT_REFUSED ||
	    connection->dial.state == OMR_CONNECT_AUTH_FAILED)
		return false;
	return omr_diagnostics_owner_is_alive(connection) ||
	       (connection->dial.state == OMR_CONNECT_DROPPED &&
		connection->attempt < FIRST_ATTEMPTS);
}

/* The dial is of no more use. */
static bool take_setback(struct omr_server_session *connection, struct omr_error *err)
{
	bool stalled = connection->dial.state == OMR_CONNECT_OPEN, ok = true;

	/* The server's goodbye, if it sent one, says more. */
	while (connection->hello_sent && omr_zmq_has_input(connection->dial.socket))
		if (!omr_server_session_receive(connection, err))
			return false;
	if (connection->state == OMR_SERVER_SESSION_STARTING)
		ok = may_start_again(connection) || omr_diagnostics_fail_start(connection, err);
	else if (connection->state == OMR_SERVER_SESSION_CONNECTED)
		ok = begin_resuming(connection, stalled ? "has stalled" : "was lost", err);
	else if (connection->state == OMR_SERVER_SESSION_RESUMING)
		ok = try_resuming_again(connection, err);
	else if (omr_connect_is_refused_locally(&connection->dial) ||
		 connection->dial.state == OMR_CONNECT_AUTH_FAILED)
		connection->state = OMR_SERVER_SESSION_ENDED;
	hang_up(connection);
	return ok;
}

static bool has_stalled(const struct omr_server_session *connection, uint64_t now)
{
	const struct omr_connect_attempt *dial = &connection->dial;

	if (dial->state != OMR_CONNECT_OPEN)
		return false;
	switch (connection->state) {
	case OMR_SERVER_SESSION_CONNECTED:
		return now > connection->peer.heard_at + OMR_STALL_TIMEOUT &&
		       omr_connect_idle_time(dial) > OMR_STALL_TIMEOUT;
	case OMR_SERVER_SESSION_LEAVING:
		return dial->since < connection->lost_at ? now > connection->lost_at + GOODBYE_TIME
							 : now > dial->since + OMR_STALL_TIMEOUT;
	default:
		return now > dial->since + (connection->state == OMR_SERVER_SESSION_STARTING
						    ? GREETING_TIME
						    : OMR_STALL_TIMEOUT);
	}
}

static bool tend(struct omr_server_session *connection, struct omr_error *err)
{
	struct omr_connect_attempt *dial = &connection->dial;
	uint64_t now = omr_now();

	if (dial->state == OMR_CONNECT_CLOSED) {
		if (now < connection->redial_at)
			return true;
		connection->attempt++;
		if (!omr_diagnostics_check_stop_reason(connection, err) ||
		    !omr_connect_start(dial, err))
			return false;
	} else if ((connection->stirred || dial->state != OMR_CONNECT_OPEN) &&
		   !omr_connect_advance(dial, err)) {
		return false;
	}
	if (dial->state == OMR_CONNECT_OPEN && !connection->hello_sent)
		omr_server_session_send_hello(connection);
	return (dial->state <= OMR_CONNECT_OPEN && !has_stalled(connection, now)) ||
	       take_setback(connection, err);
}

bool omr_server_session_service(struct omr_server_session *connection, uint64_t *timeout,
				struct omr_error *err)
{
	if (connection->state == OMR_SERVER_SESSION_LEAVING &&
	    omr_now() - connection->lost_at > leaving_time(connection))
		connection->state = OMR_SERVER_SESSION_ENDED;
	if (connection->state == OMR_SERVER_SESSION_ENDED)
		return true;
	if (!tend(connection, err)) {
		connection->state = OMR_SERVER_SESSION_ENDED;
		return false;
	}
	omr_transport_service(&connection->peer, omr_now(), timeout);
	if (!connection->peer.connected)
		*timeout = omr_min(*timeout, TICK);
	return true;
}
