/* What the user is told about a connection that fails, and about one that comes back. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/link/server_session.h"
#include "core/os/file.h"
#include "core/os/path.h"
#include "core/util/units.h"

enum {
	LONGEST_OBITUARY = 64 << 10
};

static void post(const struct omr_server_session *connection, const struct omr_error *line)
{
	if (connection->streams)
		omr_notices_post(&connection->streams->channel->shm->channels->state->notices,
				 line->text);
}

void omr_diagnostics_post_loss(const struct omr_server_session *connection, const char *what)
{
	struct omr_error line;

	omr_error_set(&line, OMR_ERR_SYSTEM, "the connection to %s %s; reconnecting, for up to %s",
		      connection->name.text, what,
		      omr_duration_text(omr_server_session_resume_time(connection)).text);
	post(connection, &line);
}

void omr_diagnostics_post_resumed(const struct omr_server_session *connection)
{
	struct omr_error line;

	omr_error_set(&line, OMR_ERR_SYSTEM, "reconnected to %s after %s, with nothing lost",
		      connection->name.text,
		      omr_duration_text(omr_now() - connection->lost_at).text);
	post(connection, &line);
}

/*
 * Finds the file for the connection's server, if there is one. The variable is "FILE ADDRESS,...",
 * because a process may inherit it and then use other servers.
 */
static bool find_obituary(const struct omr_server_session *connection, struct omr_path *path)
{
	const char *value = getenv("LIBOMPTARGET_REMOTE_OBITUARY");
	const char *servers = value ? strstr(value, " omr1_") : NULL;
	struct omr_error too_long;

	if (!value || (servers && !strstr(servers, omr_key_text(&connection->address->key).text)))
		return false;
	return omr_path_format(path, &too_long, "%.*s",
			       (int)(servers ? (size_t)(servers - value) : strlen(value)), value);
}

/* Gives NULL if there is no such file. */
static char *read_obituary(const struct omr_server_session *connection, size_t *size)
{
	struct omr_error unreadable;
	struct omr_path path;
	char *text;

	*size = 0;
	if (!find_obituary(connection, &path) ||
	    !omr_file_read(path.text, LONGEST_OBITUARY, &text, size, &unreadable))
		return NULL;
	return text;
}

bool omr_diagnostics_owner_is_alive(const struct omr_server_session *connection)
{
	size_t size;
	char *text = read_obituary(connection, &size);
	bool awaited = text && size == 0;

	free(text);
	return awaited;
}

bool omr_diagnostics_check_stop_reason(const struct omr_server_session *connection,
				       struct omr_error *err)
{
	size_t size;
	char *text = read_obituary(connection, &size);

	while (size && text[size - 1] == '\n')
		size--;
	if (size)
		omr_error_set(err, OMR_ERR_SYSTEM, "%.*s", (int)size, text);
	free(text);
	return size == 0;
}

bool omr_diagnostics_fail_resume(const struct omr_server_session *connection, const char *why,
				 struct omr_error *err)
{
	return omr_diagnostics_check_stop_reason(connection, err) &&
	       omr_fail(err, OMR_ERR_SYSTEM,
			"server %s: the connection was lost, and the device's data with it: %s\n"
			"Check the network and the server's log, then run the program again.",
			connection->name.text, why);
}

static bool fail_unreachable(const struct omr_server_session *connection, const char *what,
			     struct omr_error *err)
{
	return omr_fail(err, OMR_ERR_UNREACHABLE,
			"no server at %s: %s\nCheck the address, that `omp-remoted serve` runs "
			"there, and that no firewall blocks the port.",
			connection->name.text, what);
}

static bool fail_refused(const struct omr_server_session *connection, struct omr_error *err)
{
	struct omr_path obituary;

	/* The file lasts as long as whoever started the server. */
	if (find_obituary(connection, &obituary) && access(obituary.text, F_OK))
		return omr_fail(err, OMR_ERR_UNREACHABLE,
				"server %s was stopped when the program that `omp-remote run` "
				"started had ended\nLet that program wait for this one.",
				connection->name.text);
	return fail_unreachable(connection, "the connection was refused", err);
}

static bool fail_turned_away(const struct omr_server_session *connection, struct omr_error *err)
{
	if (connection->dial.undecided)
		return omr_fail(
			err, OMR_ERR_UNAUTHORISED,
			"server %s: it cannot tell whether your key is authorised, because its "
			"file of keys is wrong or unreadable\nAsk its admin to look at the log.",
			connection->name.text);
	return omr_fail(err, OMR_ERR_UNAUTHORISED,
			"server %s: your key is not authorised. Ask its admin to run:\n"
			"  omp-remoted authorize %s YOUR-NAME",
			connection->name.text,
			omr_key_text(&connection->caller->keys.public_key).text);
}

static bool fail_broken_off(const struct omr_server_session *connection, struct omr_error *err)
{
	switch (omr_connect_identify_listener(&connection->dial)) {
	case OMR_LISTENER_CLOSES:
		return omr_fail(
			err, OMR_ERR_UNREACHABLE,
			"no server at %s: something took the connection and sent nothing, as "
			"a tunnel with nothing behind it does\nCheck where the tunnel leads, "
			"and that `omp-remoted serve` runs there.",
			connection->name.text);
	case OMR_LISTENER_FOREIGN:
		return fail_unreachable(connection, "another kind of program has the port", err);
	default:
		return omr_fail(err, OMR_ERR_WRONG_KEY,
				"server %s: wrong server key: it broke off the handshake\n"
				"Compare %s with what `omp-remoted key` prints there.",
				connection->name.text,
				omr_key_text(&connection->address->key).text);
	}
}

bool omr_diagnostics_fail_start(const struct omr_server_session *connection, struct omr_error *err)
{
	if (!omr_diagnostics_check_stop_reason(connection, err))
		return false;
	switch (connection->dial.state) {
	case OMR_CONNECT_REFUSED:
		return fail_refused(connection, err);
	case OMR_CONNECT_TIMEOUT:
		return fail_unreachable(connection, "nothing answered in time", err);
	case OMR_CONNECT_DROPPED:
		return fail_unreachable(connection, "the connection was lost in the greeting", err);
	case OMR_CONNECT_AUTH_FAILED:
		return fail_turned_away(connection, err);
	case OMR_CONNECT_HANDSHAKE_FAILED:
		return fail_broken_off(connection, err);
	default:
		return fail_unreachable(connection,
					"something took the connection, but did not answer in time",
					err);
	}
}
