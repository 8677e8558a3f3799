/* Implements `sessions`, which lists the running server's sessions or ends one. */
#include <stdio.h>

#include "core/util/clock.h"
#include "core/util/json.h"
#include "core/util/text.h"
#include "core/util/units.h"
#include "server/admin/control_socket.h"
#include "server/cli/keys.h"

static json_t *send_request(const char *state, const char *what, uint64_t session,
			    struct omr_error *err)
{
	return omr_control_request(
		state, json_pack("{ss sI}", "do", what, "session", (json_int_t)session), err);
}

static uint64_t number_in(const json_t *session, const char *key)
{
	return (uint64_t)json_integer_value(json_object_get(session, key));
}

static const char *text_in(const json_t *session, const char *key)
{
	const char *text = json_string_value(json_object_get(session, key));

	return text ? text : "";
}

static bool fetch_sessions(const char *state, json_t *sessions, struct omr_error *err)
{
	uint64_t last = 0;

	do {
		json_t *reply = send_request(state, "list", last, err);
		json_t *session = json_object_get(reply, "session");

		if (!reply)
			return false;
		last = number_in(session, "session");
		if (last)
			json_array_append(sessions, session);
		json_decref(reply);
	} while (last);
	return true;
}

static void print_row(const json_t *session)
{
	const json_t *devices = json_object_get(session, "devices");

	printf("%-8ju %-20s %-13s %-9s %-10s %-9ju ", (uintmax_t)number_in(session, "session"),
	       omr_text_escaped(text_in(session, "name")).text, text_in(session, "state"),
	       omr_duration_text(omr_max(number_in(session, "age_seconds"), 1) * OMR_SECOND).text,
	       omr_size_text(number_in(session, "memory")).text,
	       (uintmax_t)number_in(session, "launches"));
	for (size_t i = 0; i < json_array_size(devices); i++)
		printf("%s%" JSON_INTEGER_FORMAT, i ? "," : "",
		       json_integer_value(json_array_get(devices, i)));
	puts(json_array_size(devices) ? "" : "-");
}

static bool list(const char *state, bool as_json, struct omr_error *err)
{
	json_t *sessions = json_array();
	bool ok = sessions ? fetch_sessions(state, sessions, err) : omr_fail_memory(err);

	if (ok && as_json)
		return omr_json_print(sessions, err);
	if (ok) {
		puts("SESSION  NAME                 STATE         AGE       MEMORY     LAUNCHES  DEVICES");
		for (size_t i = 0; i < json_array_size(sessions); i++)
			print_row(json_array_get(sessions, i));
	}
	json_decref(sessions);
	return ok;
}

static bool run(struct omr_arguments *arguments, struct omr_error *err)
{
	const struct omr_broker_options *options = arguments->options;
	json_t *reply;

	if (!omr_option_given(&arguments->values, offsetof(struct omr_broker_options, end)))
		return list(options->fixed.state.text, options->json, err);
	if (!(reply = send_request(options->fixed.state.text, "end", options->end, err)))
		return false;
	json_decref(reply);
	return true;
}

const struct omr_command omr_sessions_command = {
	.name = "sessions",
	.summary = "List the sessions of the server on this machine, or end one.",
	.options = omr_sessions_options,
	.run = run,
};
