#include "server/daemon/loop.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "core/net/busy_poll.h"
#include "core/util/units.h"
#include "server/admin/control_handlers.h"
#include "server/common/log.h"

#define BUSY_PATROL (100 * OMR_MILLISECOND)
#define IDLE_PATROL OMR_SECOND
#define TIME_TO_DIE (5 * OMR_SECOND)

enum {
	PACKETS_PER_TURN = 16,
	SPARE_CONNECTIONS = 256, /* beyond two for each session */
};

/* The descriptors that are always polled. Each worker's follows. */
enum {
	SIGNALS,
	OWNER,
	CLOSURES,
	GATE,
	KEYS,
	CLIENTS,
	CACHE,
	CONTROL,
	HTTP,
	FIXED
};

static void stop_within(struct omr_loop *loop, uint64_t nanoseconds)
{
	struct omr_broker *broker = &loop->broker;

	if (nanoseconds && !TAILQ_EMPTY(&broker->sessions))
		omr_log("refusing new sessions, and waiting up to %s for %" PRIu64
			" to finish; another signal stops it at once",
			omr_duration_text(nanoseconds).text,
			broker->sessions_started - broker->sessions_ended);
	omr_notify(&loop->notifier, "STOPPING=1");
	broker->stop_at = omr_now() + nanoseconds;
}

static void reload(struct omr_loop *loop)
{
	struct omr_broker_options *options = &loop->broker.options, fresh;
	struct omr_error err;
	const char *unheeded;

	omr_notify_reloading(&loop->notifier);
	if (omr_options_read(loop->command_line, &fresh, &err)) {
		/* These go with the setup, which stays. */
		fresh.rules.policy.secrets = options->rules.policy.secrets;
		options->rules = fresh.rules;
		omr_log("reloaded %s",
			fresh.config.text[0] ? fresh.config.text : "the authorised keys");
		if ((unheeded = omr_setup_difference(&options->setup, &fresh.setup)))
			omr_log("the change to %s takes effect only at a restart", unheeded);
	} else {
		omr_log("not reloaded, so the options stay as they were: %s", err.text);
	}
	omr_revocation_check(&loop->broker, false);
	omr_notify(&loop->notifier, "READY=1");
}

static void take_signals(struct omr_loop *loop)
{
	struct omr_broker *broker = &loop->broker;
	struct signalfd_siginfo signal;

	while (read(loop->signals, &signal, sizeof(signal)) > 0)
		if (signal.ssi_signo == SIGTERM && !broker->stop_at)
			stop_within(loop, broker->options.rules.drain_time);
		else if (signal.ssi_signo == SIGTERM || signal.ssi_signo == SIGINT)
			stop_within(loop, 0);
		else if (signal.ssi_signo == SIGHUP && !broker->stop_at)
			reload(loop);
	omr_workers_reap(broker);
}

static void check_owner(struct omr_loop *loop)
{
	if (loop->owner.pid && !omr_owner_remains(&loop->owner))
		stop_within(loop, 0);
}

static void patrol(struct omr_loop *loop, uint64_t now)
{
	struct omr_broker *broker = &loop->broker;

	omr_sessions_expire(broker, now);
	omr_listener_patrol(&broker->listener, now,
			    2 * broker->options.rules.max_sessions + SPARE_CONNECTIONS);
	if (!broker->stop_at)
		omr_health_check(&broker->health, &broker->inventory, now);
	omr_revocation_patrol(broker, now);
	omr_gate_answer(broker);
	omr_http_answer(&loop->http);
	/* For kernels without pidfd_open. */
	check_owner(loop);
}

/* Does what is due, and gives how long the loop may then sleep. */
static uint64_t work(struct omr_loop *loop)
{
	struct omr_broker *broker = &loop->broker;
	bool idle = TAILQ_EMPTY(&broker->sessions) && broker->listener.open_lines == 0;
	uint64_t now = omr_now(), timeout;
	struct omr_session *session;

	for (int i = 0; i < PACKETS_PER_TURN && omr_packets_receive(broker); i++)
		continue;
	if (now >= loop->patrol_at) {
		patrol(loop, now);
		loop->patrol_at = now + BUSY_PATROL;
	}
	timeout = idle ? IDLE_PATROL : loop->patrol_at - now;
	while (broker->stop_at && omr_now() >= broker->stop_at && !TAILQ_EMPTY(&broker->sessions))
		omr_session_end(TAILQ_FIRST(&broker->sessions), "the server is shutting down");
	omr_workers_tend(broker, now, &timeout);
	TAILQ_FOREACH(session, &broker->sessions, link)
		omr_peer_tend(&session->peer, now, &timeout);
	omr_notifier_tend(&loop->notifier, now, &timeout);
	return omr_wire_has_input(broker->listener.socket) || omr_http_has_work(&loop->http)
		       ? 0
		       : timeout;
}

static bool await_events(struct omr_loop *loop, uint64_t nanoseconds, struct omr_error *err)
{
	struct omr_broker *broker = &loop->broker;
	struct pollfd *polled;

	loop->polled.count = FIXED;
	loop->polled.at[OWNER].fd = loop->owner.descriptor;
	if (!omr_workers_watch(broker, &loop->polled, err) ||
	    !omr_vigil(loop->polled.at, loop->polled.count, nanoseconds, err))
		return false;
	polled = loop->polled.at;
	omr_workers_answer(broker, polled + FIXED);
	if (polled[SIGNALS].revents)
		take_signals(loop);
	if (polled[OWNER].revents)
		check_owner(loop);
	if (polled[CLOSURES].revents)
		omr_sessions_take_closures(broker);
	if (polled[KEYS].revents)
		omr_revocation_take_check(broker);
	if (polled[GATE].revents || polled[KEYS].revents)
		omr_gate_answer(broker);
	if (polled[CACHE].revents)
		omr_blocks_take_answers(broker);
	if (polled[CONTROL].revents)
		omr_control_answer(loop->control, omr_desk_answer, broker);
	if (polled[HTTP].revents || omr_http_has_work(&loop->http))
		omr_http_answer(&loop->http);
	return true;
}

static bool watch_fixed(struct omr_loop *loop, struct omr_error *err)
{
	struct omr_broker *broker = &loop->broker;
	const int descriptors[FIXED] = {
		[SIGNALS] = loop->signals,
		[OWNER] = loop->owner.descriptor,
		[CLOSURES] = omr_wire_descriptor(broker->listener.monitor),
		[GATE] = omr_wire_descriptor(broker->gate.socket),
		[KEYS] = broker->gate.key_reader,
		[CLIENTS] = omr_wire_descriptor(broker->listener.socket),
		[CACHE] = broker->cache ? omr_cache_descriptor(broker->cache) : -1,
		[CONTROL] = loop->control,
		[HTTP] = loop->http.daemon ? loop->http.descriptor : -1,
	};

	if (!omr_array_reserve(&loop->polled, FIXED, err))
		return false;
	for (size_t i = 0; i < FIXED; i++)
		loop->polled.at[i] = (struct pollfd){descriptors[i], .events = POLLIN};
	/* A socket's descriptor signals only what comes after it was found empty. */
	omr_sessions_take_closures(broker);
	omr_gate_answer(broker);
	return true;
}

static bool has_stopped(const struct omr_broker *broker)
{
	const struct omr_outpost *outpost;

	if (!broker->stop_at || !TAILQ_EMPTY(&broker->sessions) ||
	    (!LIST_EMPTY(&broker->outposts) && omr_now() < broker->stop_at + TIME_TO_DIE))
		return false;
	LIST_FOREACH(outpost, &broker->outposts, link)
		omr_log("worker %d does not die, though it was killed; its driver may have hung",
			outpost->process.pid);
	return true;
}

bool omr_loop_run(struct omr_loop *loop, struct omr_error *err)
{
	for (bool ok = watch_fixed(loop, err); ok;) {
		uint64_t timeout = work(loop);

		if (has_stopped(&loop->broker))
			return true;
		ok = await_events(loop, timeout, err);
	}
	return false;
}
