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

bool omr_connection_open(struct omr_connection *connection, const struct omr_caller *caller,
			 const struct omr_address *address, uint64_t session, struct omr_error *err)
{
	*connection = (struct omr_connection){
		.state = OMR_ENDED,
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
		err->cause = OMR_UNREACHABLE;
		return false;
	}
	if (!omr_dial_start(&connection->dial, err))
		return false;
	connection->state = OMR_STARTING;
	return true;
}

void omr_connection_close(struct omr_connection *connection)
{
	omr_dial_hang_up(&connection->dial, connection->lingers ? LINGER_MILLISECONDS : 0);
	omr_peer_free(&connection->peer);
	free(connection->urls.at);
	omr_arena_free(&connection->arena);
	omr_arena_free(&connection->welcome_arena);
}

/* The pause grows with the time that the server has been away. */
static void hang_up(struct omr_connection *connection)
{
	uint64_t now = omr_now();

	omr_dial_hang_up(&connection->dial, 0);
	connection->greeted = connection->peer.connected = false;
	connection->redial_at =
		now + omr_min(SHORTEST_PAUSE + (now - connection->lost_at) / 4, LONGEST_PAUSE);
}

void omr_connection_leave(struct omr_connection *connection)
{
	if (connection->state == OMR_ENDED)
		return;
	connection->lost_at = omr_now();
	if (connection->greeted) {
		connection->written_before_goodbye = omr_dial_written(&connection->dial);
		omr_wire_send_goodbye(&connection->peer.wire, "", false);
	}
	connection->state = OMR_LEAVING;
	connection->peer.connected = false;
}

bool omr_connection_holds_goodbye(const struct omr_connection *connection)
{
	return connection->state == OMR_LEAVING && connection->greeted &&
	       omr_now() < connection->lost_at + HANDOVER_TIME &&
	       omr_dial_written(&connection->dial) <= connection->written_before_goodbye;
}

void omr_connection_abandon(struct omr_connection *connection)
{
	connection->lingers = connection->state == OMR_CONNECTED;
	omr_connection_leave(connection);
	connection->state = OMR_ENDED;
}

/* Returns how long to try to say goodbye: for as long as the server would keep the session. */
static uint64_t leaving_time(const struct omr_connection *connection)
{
	return omr_max(connection->welcome ? omr_connection_resume_time(connection) : 0,
		       SHORTEST_LEAVING_TIME);
}

/* Elsewhere, a refusal may be only a tunnel's or a firewall's. */
static bool server_is_evidently_gone(struct omr_connection *connection)
{
	const Omr__Welcome *welcome = connection->welcome;

	if (connection->dial.state != OMR_REFUSED)
		connection->refused_since = 0;
	else if (!connection->refused_since)
		connection->refused_since = omr_now();
	return connection->refused_since &&
	       omr_now() - connection->refused_since >= CONCLUSIVE_REFUSAL &&
	       welcome->port == connection->address->endpoint.port && welcome->machine[0] &&
	       strcmp(welcome->machine, omr_machine_id().text) == 0;
}

static bool begin_resuming(struct omr_connection *connection, const char *what,
			   struct omr_error *err)
{
	if (omr_connection_resume_time(connection) == 0)
		return omr_news_of_no_return(connection, "its --resume-for is 0", err);
	connection->state = OMR_RESUMING;
	connection->lost_at = omr_now();
	connection->refused_since = 0;
	omr_news_of_loss(connection, what);
	return true;
}

static bool try_resuming_again(struct omr_connection *connection, struct omr_error *err)
{
	struct omr_error why;

	if (connection->dial.state == OMR_TURNED_AWAY)
		return omr_news_of_no_return(connection, "your key is no longer authorised", err);
	if (server_is_evidently_gone(connection))
		return omr_news_of_no_return(connection, "the server is no longer running", err);
	if (omr_now() - connection->lost_at < omr_connection_resume_time(connection))
		return true;
	omr_error_set(&why, OMR_SYSTEM,
		      "it could not be resumed within %s, the server's --resume-for",
		      omr_duration_text(omr_connection_resume_time(connection)).text);
	return omr_news_of_no_return(connection, why.text, err);
}

/* A first connection mostly fails by some mistake, which should be named at once. */
static bool may_start_again(const struct omr_connection *connection)
{
	if (connection->dial.state == OMR_REFUSED || connection->dial.state == OMR_TURNED_AWAY)
		return false;
	return omr_news_awaits_obituary(connection) ||
	       (connection->dial.state == OMR_DROPPED && connection->attempt < FIRST_ATTEMPTS);
}

/* The dial is of no more use. */
static bool take_setback(struct omr_connection *connection, struct omr_error *err)
{
	bool stalled = connection->dial.state == OMR_OPEN, ok = true;

	/* The server's goodbye, if it sent one, says more. */
	while (connection->greeted && omr_wire_has_input(connection->dial.socket))
		if (!omr_connection_take_packets(connection, err))
			return false;
	if (connection->state == OMR_STARTING)
		ok = may_start_again(connection) || omr_news_of_no_start(connection, err);
	else if (connection->state == OMR_CONNECTED)
		ok = begin_resuming(connection, stalled ? "has stalled" : "was lost", err);
	else if (connection->state == OMR_RESUMING)
		ok = try_resuming_again(connection, err);
	else if (omr_dial_is_refused_locally(&connection->dial) ||
		 connection->dial.state == OMR_TURNED_AWAY)
		connection->state = OMR_ENDED;
	hang_up(connection);
	return ok;
}

static bool has_stalled(const struct omr_connection *connection, uint64_t now)
{
	const struct omr_dial *dial = &connection->dial;

	if (dial->state != OMR_OPEN)
		return false;
	switch (connection->state) {
	case OMR_CONNECTED:
		return now > connection->peer.heard_at + OMR_SILENCE &&
		       omr_dial_silence(dial) > OMR_SILENCE;
	case OMR_LEAVING:
		return dial->since < connection->lost_at ? now > connection->lost_at + GOODBYE_TIME
							 : now > dial->since + OMR_SILENCE;
	default:
		return now > dial->since + (connection->state == OMR_STARTING ? GREETING_TIME
									      : OMR_SILENCE);
	}
}

static bool tend(struct omr_connection *connection, struct omr_error *err)
{
	struct omr_dial *dial = &connection->dial;
	uint64_t now = omr_now();

	if (dial->state == OMR_HUNG_UP) {
		if (now < connection->redial_at)
			return true;
		connection->attempt++;
		if (!omr_news_check_obituary(connection, err) || !omr_dial_start(dial, err))
			return false;
	} else if ((connection->stirred || dial->state != OMR_OPEN) &&
		   !omr_dial_advance(dial, err)) {
		return false;
	}
	if (dial->state == OMR_OPEN && !connection->greeted)
		omr_connection_greet(connection);
	return (dial->state <= OMR_OPEN && !has_stalled(connection, now)) ||
	       take_setback(connection, err);
}

bool omr_connection_tend(struct omr_connection *connection, uint64_t *timeout,
			 struct omr_error *err)
{
	if (connection->state == OMR_LEAVING &&
	    omr_now() - connection->lost_at > leaving_time(connection))
		connection->state = OMR_ENDED;
	if (connection->state == OMR_ENDED)
		return true;
	if (!tend(connection, err)) {
		connection->state = OMR_ENDED;
		return false;
	}
	omr_peer_tend(&connection->peer, omr_now(), timeout);
	if (!connection->peer.connected)
		*timeout = omr_min(*timeout, TICK);
	return true;
}
