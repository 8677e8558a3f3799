/* Starts the server's parts in order, runs the loop, and shuts them down. */
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "core/os/file.h"
#include "server/admin/control_socket.h"
#include "server/common/log.h"
#include "server/daemon/loop.h"

enum {
	WORKER_STACK_LIMIT = 8 << 20,
	DESCRIPTORS = 64 << 10,
};

/*
 * Sets limits and signals, and returns a signalfd. Call it before any thread starts, so that all
 * threads inherit the blocked signals.
 */
static int prepare_process(void)
{
	struct rlimit stack, files;
	sigset_t signals;

	omr_close_from(STDERR_FILENO + 1);
	/* A huge stack limit would move workers' mappings out of their reserved addresses. */
	if (getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur > WORKER_STACK_LIMIT) {
		stack.rlim_cur = WORKER_STACK_LIMIT;
		setrlimit(RLIMIT_STACK, &stack);
	}
	/* Each session holds several descriptors for each of its devices. */
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = omr_max(files.rlim_cur, omr_min(files.rlim_max, DESCRIPTORS));
		setrlimit(RLIMIT_NOFILE, &files);
	}
	/* Workers must run the backend's OpenMP runtime, not the client's library. */
	unsetenv("LD_PRELOAD");
	/* A debugger turns randomisation off, and a worker would then have the program's addresses.
	 */
	personality(PER_LINUX);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void announce(const struct omr_loop *loop, const struct omr_key *key)
{
	const struct omr_broker *broker = &loop->broker;
	struct omr_endpoint endpoint = broker->listener.endpoint;

	if (broker->options.config.text[0])
		omr_log("read %s", broker->options.config.text);
	for (size_t i = 0; i < broker->inventory.count; i++) {
		const Omr__Device *device = broker->inventory.devices[i];

		omr_log("device %zu: %s, %s, %s%s%s", i, device->backend, device->name,
			device->architecture, device->driver[0] ? ", driver " : "", device->driver);
	}
	if (loop->http.daemon)
		omr_log("metrics at http://%s/metrics",
			omr_endpoint_text(&loop->http.endpoint).text);
	if (strcmp(endpoint.host, "0.0.0.0") == 0 || strcmp(endpoint.host, "::") == 0)
		gethostname(endpoint.host, sizeof(endpoint.host));
	omr_log_flush();
	dprintf(STDOUT_FILENO, "listening on %s@%s\n", omr_key_text(key).text,
		omr_endpoint_text(&endpoint).text);
	omr_systemd_notify(&loop->systemd, "READY=1");
}

static bool start(struct omr_loop *loop, const struct omr_key_pair *keys, struct omr_error *err)
{
	struct omr_broker *broker = &loop->broker;
	const struct omr_static_options *fixed = &broker->options.fixed;

	TAILQ_INIT(&broker->sessions);
	while (!broker->server_instance)
		randombytes_buf(&broker->server_instance, sizeof(broker->server_instance));
	loop->signals = prepare_process();
	if (loop->signals < 0)
		return omr_fail_errno(err, "cannot watch for signals");
	if (!omr_log_start(err) || !omr_systemd_open(&loop->systemd, err) ||
	    !(broker->context = omr_zmq_context(err)) ||
	    !omr_arena_init(&broker->arena, OMR_MAX_PACKET, err) ||
	    !omr_device_probe_all(&broker->inventory, fixed->backends,
				  &broker->options.reloadable.policy, err) ||
	    (fixed->cache_size && fixed->cache.text[0] &&
	     !omr_cache_start(&fixed->cache, fixed->cache_size, omr_log, &broker->cache, err)) ||
	    !omr_zap_open(&broker->zap, broker->context, fixed, err) ||
	    !omr_listener_open(&broker->listener, broker->context, keys, &fixed->listen, err) ||
	    (fixed->metrics.host[0] && !omr_http_start(&loop->http, broker, &fixed->metrics, err)))
		return false;
	omr_owner_watch(&loop->owner, (pid_t)fixed->owner);
	if (!fixed->state.text[0])
		snprintf(loop->owner.address, sizeof(loop->owner.address), "%s@%s",
			 omr_key_text(&keys->public_key).text,
			 omr_endpoint_text(&broker->listener.endpoint).text);
	if (fixed->state.text[0] &&
	    (loop->control = omr_control_listen(fixed->state.text, err)) < 0)
		omr_log("`sessions` and `health` will not reach this server: %s", err->text);
	return true;
}

static void stop(struct omr_loop *loop)
{
	struct omr_broker *broker = &loop->broker;

	while (!TAILQ_EMPTY(&broker->sessions))
		omr_broker_session_end(TAILQ_FIRST(&broker->sessions), "the server has failed");
	omr_http_stop(&loop->http);
	omr_listener_close(&broker->listener);
	omr_revocation_purge(broker);
	omr_zap_close(&broker->zap);
	if (broker->context)
		zmq_ctx_term(broker->context);
	if (broker->cache)
		omr_cache_stop(broker->cache);
	omr_monitor_wait_for_cleanup();
	omr_device_inventory_free(&broker->inventory);
	omr_arena_free(&broker->arena);
	free(loop->polled.at);
	free(loop->shms.at);
}

bool omr_broker_serve(const struct omr_arguments *command_line,
		      const struct omr_broker_options *options, const struct omr_key_pair *keys,
		      struct omr_error *err)
{
	struct omr_loop loop = {
		.broker.options = *options,
		.command_line = command_line,
		.control = -1,
	};
	bool ok = start(&loop, keys, err);

	if (ok) {
		announce(&loop, &keys->public_key);
		ok = omr_loop_run(&loop, err);
	}
	stop(&loop);
	return ok;
}
