/* What the user is told about a connection that fails, and about one that comes back. */
#include <stdlib.h>
#include <string.h>

#include "client/link/connection.h"
#include "core/files.h"

enum {
	LONGEST_OBITUARY = 64 << 10
};

static void post(const struct omr_connection *connection, const struct omr_error *line)
{
	if (connection->lanes)
		omr_bulletins_post(&connection->lanes->channel->pipe->channels->state->bulletins,
				   line->text);
}

void omr_news_of_loss(const struct omr_connection *connection, const char *what)
{
	struct omr_error line;

	omr_error_set(&line, OMR_SYSTEM, "the connection to %s %s; reconnecting, for up to %s",
		      connection->name.text, what,
		      omr_duration_text(omr_connection_resume_time(connection)).text);
	post(connection, &line);
}

void omr_news_of_return(const struct omr_connection *connection)
{
	struct omr_error line;

	omr_error_set(&line, OMR_SYSTEM, "reconnected to %s after %s, with nothing lost",
		      connection->name.text,
		      omr_duration_text(omr_now() - connection->lost_at).text);
	post(connection, &line);
}

/* Gives NULL if there is no such file. */
static char *read_obituary(size_t *size)
{
	const char *path = getenv("LIBOMPTARGET_REMOTE_OBITUARY");
	struct omr_error unreadable;
	char *text;

	*size = 0;
	return path && omr_read_file(path, LONGEST_OBITUARY, &text, size, &unreadable) ? text
										       : NULL;
}

bool omr_news_awaits_obituary(void)
{
	size_t size;
	char *text = read_obituary(&size);
	bool awaited = text && size == 0;

	free(text);
	return awaited;
}

bool omr_news_check_obituary(struct omr_error *err)
{
	size_t size;
	char *text = read_obituary(&size);

	while (size && text[size - 1] == '\n')
		size--;
	if (size)
		omr_error_set(err, OMR_SYSTEM, "%.*s", (int)size, text);
	free(text);
	return size == 0;
}

bool omr_news_of_no_return(const struct omr_connection *connection, const char *why,
			   struct omr_error *err)
{
	return omr_news_check_obituary(err) &&
	       omr_fail(err, OMR_SYSTEM,
			"server %s: the connection was lost, and the device's data with it: %s\n"
			"Check the network and the server's log, then run the program again.",
			connection->name.text, why);
}

static bool fail_unreachable(const struct omr_connection *connection, const char *what,
			     struct omr_error *err)
{
	return omr_fail(err, OMR_UNREACHABLE,
			"no server at %s: %s\nCheck the address, that `omp-remoted serve` runs "
			"there, and that no firewall blocks the port.",
			connection->name.text, what);
}

bool omr_news_of_no_start(const struct omr_connection *connection, struct omr_error *err)
{
	if (!omr_news_check_obituary(err))
		return false;
	switch (connection->dial.state) {
	case OMR_REFUSED:
		return fail_unreachable(connection, "the connection was refused", err);
	case OMR_UNANSWERED:
		return fail_unreachable(connection, "nothing answered in time", err);
	case OMR_DROPPED:
		return fail_unreachable(connection, "the connection was lost in the greeting", err);
	case OMR_TURNED_AWAY:
		return omr_fail(err, OMR_UNAUTHORISED,
				"server %s: your key is not authorised. Ask its admin to run:\n"
				"  omp-remoted authorize %s YOUR-NAME",
				connection->name.text,
				omr_key_text(&connection->caller->keys.public_key).text);
	case OMR_BROKEN_OFF:
		return omr_fail(
			err, OMR_WRONG_KEY,
			"server %s: wrong server key, or it is not omp-remoted: it broke off the "
			"handshake\nCompare %s with what `omp-remoted key` prints there.",
			connection->name.text, omr_key_text(&connection->address->key).text);
	default:
		return fail_unreachable(connection,
					"something took the connection, but did not answer in time",
					err);
	}
}
