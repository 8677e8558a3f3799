#include "server/daemon/loop.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "core/net/busy_poll.h"
#include "core/util/units.h"
#include "server/admin/control_handlers.h"
#include "server/common/log.h"

#define BUSY_CHECK_INTERVAL (100 * OMR_MILLISECOND)
#define IDLE_CHECK_INTERVAL OMR_SECOND
#define EXIT_TIMEOUT (5 * OMR_SECOND)

enum {
	PACKETS_PER_TURN = 16,
	SPARE_CONNECTIONS = 256, /* beyond two for each session */
};

/* Indexes the descriptors that are always polled. The workers' descriptors follow them. */
enum {
	SIGNALS,
	OWNER,
	SOCKET_EVENTS,
	ZAP,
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
	omr_systemd_notify(&loop->systemd, "STOPPING=1");
	broker->stop_at = omr_now() + nanoseconds;
}

static void reload(struct omr_loop *loop)
{
	struct omr_broker_options *options = &loop->broker.options, fresh;
	struct omr_error err;
	const char *ignored;

	omr_systemd_notify_reloading(&loop->systemd);
	if (omr_broker_options_read(loop->command_line, &fresh, &err)) {
		/* The secrets' paths come from the static options, so they do not change. */
		fresh.reloadable.policy.secrets = options->reloadable.policy.secrets;
		options->reloadable = fresh.reloadable;
		omr_log("reloaded %s",
			fresh.config.text[0] ? fresh.config.text : "the authorised keys");
		if ((ignored = omr_options_needing_restart(omr_serve_options, options, &fresh)))
			omr_log("the change to %s takes effect only at a restart", ignored);
	} else {
		omr_log("not reloaded, so the options stay as they were: %s", err.text);
	}
	omr_revocation_request_check(&loop->broker, false);
	omr_systemd_notify(&loop->systemd, "READY=1");
}

static void handle_signals(struct omr_loop *loop)
{
	struct omr_broker *broker = &loop->broker;
	struct signalfd_siginfo signal;

	while (read(loop->signals, &signal, sizeof(signal)) > 0)
		if (signal.ssi_signo == SIGTERM && !broker->stop_at)
			stop_within(loop, broker->options.reloadable.drain_time);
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

static void periodic_check(struct omr_loop *loop, uint64_t now)
{
	struct omr_broker *broker = &loop->broker;

	omr_sessions_expire(broker, now);
	omr_listener_periodic_check(&broker->listener, now,
				    2 * broker->options.reloadable.max_sessions +
					    SPARE_CONNECTIONS);
	if (!broker->stop_at)
		omr_device_health_service(&broker->inventory, now);
	omr_revocation_periodic_check(broker, now);
	omr_zap_service(broker);
	omr_http_service(&loop->http);
	/* Poll for the owner's exit too, since Linux may lack pidfd_open. */
	check_owner(loop);
}

/* Does the work that is due, and returns how long the loop may then sleep. */
static uint64_t work(struct omr_loop *loop)
{
	struct omr_broker *broker = &loop->broker;
	bool idle = TAILQ_EMPTY(&broker->sessions) && broker->listener.open_conns == 0;
	uint64_t now = omr_now(), timeout;
	struct omr_broker_session *session;

	for (int i = 0; i < PACKETS_PER_TURN && omr_dispatch_packet(broker); i++)
		continue;
	if (now >= loop->check_at) {
		periodic_check(loop, now);
		loop->check_at = now + BUSY_CHECK_INTERVAL;
	}
	timeout = idle ? IDLE_CHECK_INTERVAL : loop->check_at - now;
	while (broker->stop_at && omr_now() >= broker->stop_at && !TAILQ_EMPTY(&broker->sessions))
		omr_broker_session_end(TAILQ_FIRST(&broker->sessions),
				       "the server is shutting down");
	omr_workers_service(broker, now, &timeout);
	TAILQ_FOREACH(session, &broker->sessions, link)
		omr_transport_service(&session->transport, now, &timeout);
	omr_systemd_service(&loop->systemd, now, &timeout);
	return omr_zmq_has_input(broker->listener.socket) || omr_http_has_work(&loop->http)
		       ? 0
		       : timeout;
}

static bool wait_for_events(struct omr_loop *loop, uint64_t nanoseconds, struct omr_error *err)
{
	struct omr_broker *broker = &loop->broker;
	struct pollfd *polled;

	loop->polled.count = FIXED;
	loop->shms.count = 0;
	loop->polled.at[OWNER].fd = loop->owner.descriptor;
	if (!omr_workers_add_pollfds(broker, &loop->polled, &loop->shms, err) ||
	    !omr_busy_poll(loop->polled.at, loop->polled.count, &loop->shms, nanoseconds, err))
		return false;
	polled = loop->polled.at;
	omr_workers_handle_pollfds(broker, polled + FIXED);
	if (polled[SIGNALS].revents)
		handle_signals(loop);
	if (polled[OWNER].revents)
		check_owner(loop);
	if (polled[SOCKET_EVENTS].revents)
		omr_sessions_mark_disconnected(broker);
	if (polled[KEYS].revents)
		omr_revocation_handle_check(broker);
	if (polled[ZAP].revents || polled[KEYS].revents)
		omr_zap_service(broker);
	if (polled[CACHE].revents)
		omr_cache_client_deliver_results(broker);
	if (polled[CONTROL].revents)
		omr_control_serve(loop->control, omr_control_handle_request, broker);
	if (polled[HTTP].revents || omr_http_has_work(&loop->http))
		omr_http_service(&loop->http);
	return true;
}

static bool add_fixed_pollfds(struct omr_loop *loop, struct omr_error *err)
{
	struct omr_broker *broker = &loop->broker;
	const int descriptors[FIXED] = {
		[SIGNALS] = loop->signals,
		[OWNER] = loop->owner.descriptor,
		[SOCKET_EVENTS] = omr_zmq_descriptor(broker->listener.monitor),
		[ZAP] = omr_zmq_descriptor(broker->zap.socket),
		[KEYS] = broker->zap.key_reader,
		[CLIENTS] = omr_zmq_descriptor(broker->listener.socket),
		[CACHE] = broker->cache ? omr_cache_descriptor(broker->cache) : -1,
		[CONTROL] = loop->control,
		[HTTP] = loop->http.daemon ? loop->http.descriptor : -1,
	};

	if (!omr_array_reserve(&loop->polled, FIXED, err))
		return false;
	for (size_t i = 0; i < FIXED; i++)
		loop->polled.at[i] = (struct pollfd){descriptors[i], .events = POLLIN};
	/* Drain the ZeroMQ sockets, whose descriptors signal only after they were found empty. */
	omr_sessions_mark_disconnected(broker);
	omr_zap_service(broker);
	return true;
}

static bool has_stopped(const struct omr_broker *broker)
{
	const struct omr_worker_process *worker;

	if (!broker->stop_at || !TAILQ_EMPTY(&broker->sessions) ||
	    (!LIST_EMPTY(&broker->workers) && omr_now() < broker->stop_at + EXIT_TIMEOUT))
		return false;
	LIST_FOREACH(worker, &broker->workers, link)
		omr_log("worker %d does not die, though it was killed; its driver may have hung",
			worker->process.pid);
	return true;
}

bool omr_loop_run(struct omr_loop *loop, struct omr_error *err)
{
	for (bool ok = add_fixed_pollfds(loop, err); ok;) {
		uint64_t timeout = work(loop);

		if (has_stopped(&loop->broker))
			return true;
		ok = wait_for_events(loop, timeout, err);
	}
	return false;
}
