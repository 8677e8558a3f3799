/* Words the messages about a connection that fails or resumes. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/link/server_session.h"
#include "core/os/file.h"
#include "core/os/path.h"
#include "core/util/units.h"

enum {
	MAX_STOP_REASON = 64 << 10
};

static void post(const struct omr_server_session *session, const struct omr_error *line)
{
	if (session->streams)
		omr_notices_post(&session->streams->channel->shm->channels->state->notices,
				 line->text);
}

void omr_diagnostics_post_loss(const struct omr_server_session *session, const char *what)
{
	struct omr_error line;

	omr_error_set(&line, OMR_ERR_SYSTEM, "the connection to %s %s; reconnecting, for up to %s",
		      session->name.text, what,
		      omr_duration_text(omr_server_session_resume_time(session)).text);
	post(session, &line);
}

void omr_diagnostics_post_resumed(const struct omr_server_session *session)
{
	struct omr_error line;

	omr_error_set(&line, OMR_ERR_SYSTEM, "reconnected to %s after %s, with nothing lost",
		      session->name.text, omr_duration_text(omr_now() - session->lost_at).text);
	post(session, &line);
}

/*
 * Finds the file in which the process that started the session's server writes why that server
 * stopped. The variable is "FILE ADDRESS,...", because a process may inherit it and then use other
 * servers.
 */
static bool find_stop_file(const struct omr_server_session *session, struct omr_path *path)
{
	const char *value = getenv("LIBOMPTARGET_REMOTE_OBITUARY");
	const char *servers = value ? strstr(value, " omr1_") : NULL;
	struct omr_error too_long;

	if (!value || (servers && !strstr(servers, omr_key_text(&session->address->key).text)))
		return false;
	return omr_path_format(path, &too_long, "%.*s",
			       (int)(servers ? (size_t)(servers - value) : strlen(value)), value);
}

/* Returns the text of the stop file, from malloc, or NULL if there is no such file. */
static char *read_stop_reason(const struct omr_server_session *session, size_t *size)
{
	struct omr_error unreadable;
	struct omr_path path;
	char *text;

	*size = 0;
	if (!find_stop_file(session, &path) ||
	    !omr_file_read(path.text, MAX_STOP_REASON, &text, size, &unreadable))
		return NULL;
	return text;
}

bool omr_diagnostics_owner_is_alive(const struct omr_server_session *session)
{
	size_t size;
	char *text = read_stop_reason(session, &size);
	bool alive = text && size == 0;

	free(text);
	return alive;
}

bool omr_diagnostics_check_stop_reason(const struct omr_server_session *session,
				       struct omr_error *err)
{
	size_t size;
	char *text = read_stop_reason(session, &size);

	while (size && text[size - 1] == '\n')
		size--;
	if (size)
		omr_error_set(err, OMR_ERR_SYSTEM, "%.*s", (int)size, text);
	free(text);
	return size == 0;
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
	struct omr_path stop_file;

	/* The stop file exists only as long as the process that started the server. */
	if (find_stop_file(session, &stop_file) && access(stop_file.text, F_OK))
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
		return fail_unreachable(session, "the connection was lost in the greeting", err);
	case OMR_CONNECT_AUTH_FAILED:
		return fail_unauthorised(session, err);
	case OMR_CONNECT_HANDSHAKE_FAILED:
		return fail_handshake(session, err);
	default:
		return fail_unreachable(
			session, "something took the connection, but did not answer in time", err);
	}
}
