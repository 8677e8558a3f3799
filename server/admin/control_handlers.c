#include "server/admin/control_handlers.h"

#include <inttypes.h>
#include <string.h>

#include "core/util/json.h"
#include "server/broker/broker.h"

/* Clamps a value to JSON's integers. Workers report some values, which may thus be anything. */
static json_int_t integer(uint64_t value)
{
	return (json_int_t)omr_min(value, INT64_MAX);
}

static json_t *describe(const struct omr_broker_session *session)
{
	struct omr_session_device_stats all = {0};
	struct omr_session_stats stats = {0};
	json_t *devices = json_array();

	omr_broker_session_add_stats(session, &stats);
	for (size_t i = 0; i < OMR_MAX_DEVICES; i++) {
		if (session->workers[i])
			json_array_append_new(devices, json_integer(integer(i)));
		all.memory += stats.devices[i].memory;
		all.launches += stats.devices[i].launches;
		all.kernel_nanoseconds += stats.devices[i].kernel_nanoseconds;
	}
	return json_pack(
		"{sI so ss ss sI so sI sI sf sI sI}", "session", integer(session->number), "name",
		omr_json_text(session->name.text), "key", session->key.text, "state",
		omr_broker_session_is_disconnected(session) ? "disconnected" : "connected",
		"age_seconds", integer((omr_now() - session->started_at) / OMR_SECOND), "devices",
		devices, "memory", integer(all.memory), "launches", integer(all.launches),
		"kernel_seconds", (double)all.kernel_nanoseconds / OMR_SECOND, "bytes_received",
		integer(stats.traffic.received), "bytes_sent", integer(stats.traffic.sent));
}

static struct omr_broker_session *first_from(const struct omr_broker *broker, uint64_t number)
{
	struct omr_broker_session *session;

	TAILQ_FOREACH(session, &broker->sessions, link)
		if (session->number >= number)
			break;
	return session;
}

static json_t *end(const struct omr_broker *broker, uint64_t number)
{
	struct omr_broker_session *session = first_from(broker, number);

	if (!session || session->number != number)
		return json_pack("{so}", "error",
				 json_sprintf("there is no session %" PRIu64
					      "; `omp-remoted sessions` lists them",
					      number));
	omr_broker_session_end(session, "the server's admin ended it");
	return json_object();
}

static json_t *health(struct omr_broker *broker)
{
	const char *failure = omr_device_health_failure(&broker->inventory);

	if (failure && !broker->stop_at)
		return json_pack("{so}", "error", omr_json_text(failure));
	return json_pack("{sb}", "stopping", broker->stop_at != 0);
}

/* Replies whether a check of the authorised keys is done, and what it found wrong. */
static json_t *outcome(const struct omr_broker *broker, json_int_t check)
{
	const struct omr_zap *zap = &broker->zap;

	if (integer(zap->checked) < check)
		return json_pack("{sb}", "pending", true);
	if (zap->keys.state != OMR_KEYS_COMPLETE)
		return json_pack("{so}", "error", omr_json_text(zap->keys.error.text));
	return json_object();
}

json_t *omr_control_handle_request(void *context, const json_t *request)
{
	uint64_t number = (uint64_t)json_integer_value(json_object_get(request, "session"));
	const char *what = json_string_value(json_object_get(request, "do"));
	struct omr_broker *broker = context;

	if (what && strcmp(what, "list") == 0) {
		const struct omr_broker_session *next = first_from(broker, number + 1);

		return json_pack("{so?}", "session", next ? describe(next) : NULL);
	}
	if (what && strcmp(what, "end") == 0)
		return end(broker, number);
	if (what && (strcmp(what, "check") == 0 || strcmp(what, "revoke") == 0))
		return json_pack(
			"{sI}", "check",
			integer(omr_revocation_request_check(broker, strcmp(what, "revoke") == 0)));
	if (what && strcmp(what, "outcome") == 0)
		return outcome(broker, json_integer_value(json_object_get(request, "check")));
	if (what && strcmp(what, "health") == 0)
		return health(broker);
	return json_pack("{ss}", "error", "the running server is of another version; restart it");
}
