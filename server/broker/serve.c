/* The broker's life: setting up, the event loop, and stopping. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zmq.h>

#include "core/files.h"
#include "core/stream/vigil.h"
#include "core/text.h"
#include "server/broker/broker.h"
#include "server/broker/log.h"

enum {
	PACKETS_PER_TURN = 16,
	FAREWELL_MILLISECONDS = 500,
	WORKER_STACK_LIMIT = 8 << 20,
};

/* The descriptors that are always polled. Each worker's follows. */
enum {
	SIGNALS,
	OWNER,
	GATE,
	CLIENTS,
	CACHE,
	FIXED
};

struct loop {
	struct omr_broker broker;
	OMR_ARRAY(struct pollfd) polled;
	pid_t owner;
	uint64_t next_ping;
	bool stopping;
};

static void discard_if_finished(struct omr_outpost *outpost)
{
	if (outpost->session || outpost->process.pid)
		return;
	LIST_REMOVE(outpost, link);
	omr_outpost_free(outpost);
}

static void reap(struct omr_broker *broker)
{
	for (;;) {
		struct omr_outpost *outpost;
		siginfo_t child = {0};

		if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) || !child.si_pid)
			return;
		LIST_FOREACH(outpost, &broker->outposts, link)
			if (outpost->process.pid == child.si_pid)
				break;
		if (!outpost) {
			waitpid(child.si_pid, NULL, 0); /* an orphan, when the server is PID 1 */
			continue;
		}
		omr_outpost_bury(outpost);
		if (outpost->session)
			omr_log("session %" PRIu64 " lost a worker: %s", outpost->session->number,
				outpost->epitaph);
	}
}

static void take_signals(struct loop *loop)
{
	struct signalfd_siginfo signal;

	while (read(loop->polled.at[SIGNALS].fd, &signal, sizeof(signal)) > 0)
		loop->stopping |= signal.ssi_signo != SIGCHLD;
	reap(&loop->broker);
}

/* A ping that cannot be sent is how a ROUTER socket learns that a client has gone. */
static void ping(struct loop *loop)
{
	struct omr_session *session = LIST_FIRST(&loop->broker.sessions), *next;
	struct omr_error err;

	for (; session; session = next) {
		next = LIST_NEXT(session, link);
		if (!omr_wire_send_ping(&session->peer.wire, &err))
			omr_session_end(session, err.text);
	}
	/* For kernels without pidfd_open. */
	if (loop->owner && kill(loop->owner, 0) && errno == ESRCH)
		loop->stopping = true;
}

static void tend(struct omr_outpost *outpost, uint64_t now, uint64_t *timeout)
{
	struct omr_error err;

	if (outpost->session && !omr_lanes_tend(&outpost->pipe, &outpost->lane, timeout, &err))
		omr_session_end(outpost->session, err.text);
	omr_outpost_keep_time(outpost, now, timeout);
	discard_if_finished(outpost);
}

/* Does what is due, and gives how long the loop may then sleep. */
static uint64_t work(struct loop *loop)
{
	struct omr_broker *broker = &loop->broker;
	uint64_t now = omr_now(), timeout;

	for (int i = 0; i < PACKETS_PER_TURN && omr_sessions_receive(broker); i++)
		continue;
	if (now >= loop->next_ping) {
		ping(loop);
		loop->next_ping = now + OMR_PING_INTERVAL;
	}
	timeout = loop->next_ping - now;
	for (struct omr_outpost *outpost = LIST_FIRST(&broker->outposts), *next; outpost;
	     outpost = next) {
		next = LIST_NEXT(outpost, link);
		tend(outpost, now, &timeout);
	}
	return omr_wire_has_input(broker->socket) ? 0 : timeout;
}

static bool watch(struct loop *loop, int descriptor, struct omr_error *err)
{
	struct pollfd entry = {.fd = descriptor, .events = POLLIN};

	return omr_array_push(&loop->polled, entry, err);
}

static bool await_events(struct loop *loop, uint64_t nanoseconds, struct omr_error *err)
{
	struct omr_outpost *outpost;
	struct pollfd *polled;

	loop->polled.count = FIXED;
	LIST_FOREACH(outpost, &loop->broker.outposts, link)
		if (!watch(loop, outpost->listening ? outpost->pipe.socket : -1, err))
			return false;
	if (!omr_vigil(loop->polled.at, loop->polled.count, nanoseconds, err))
		return false;

	polled = loop->polled.at + FIXED;
	LIST_FOREACH(outpost, &loop->broker.outposts, link)
		if (polled++->revents && !omr_pipe_relay_answers(&outpost->pipe)) {
			/* It is dying; or else a kernel closed the socket, and it must. */
			outpost->listening = false;
			outpost->kill_at = omr_now() + OMR_SECOND;
		}
	if (loop->polled.at[SIGNALS].revents)
		take_signals(loop);
	if (loop->polled.at[GATE].revents)
		omr_gate_answer(&loop->broker.gate);
	if (loop->polled.at[CACHE].revents)
		omr_blocks_take_answers(&loop->broker);
	loop->stopping |= loop->polled.at[OWNER].revents != 0;
	return true;
}

static bool bind_socket(void *socket, struct omr_endpoint *endpoint, struct omr_error *err)
{
	omr_url_list urls = {0};
	char bound[512];
	size_t size = sizeof(bound);
	uint64_t port = 0;
	bool ok = omr_endpoint_resolve(endpoint, &urls, err) &&
		  omr_wire_set(socket, ZMQ_IPV6, strchr(urls.at[0].text, '[') != NULL, err);

	if (ok && zmq_bind(socket, urls.at[0].text))
		ok = omr_fail(err, OMR_SYSTEM,
			      "cannot listen on %s: %s; choose another address with --listen",
			      omr_endpoint_text(endpoint).text, zmq_strerror(errno));
	free(urls.at);
	if (!ok)
		return false;
	zmq_getsockopt(socket, ZMQ_LAST_ENDPOINT, bound, &size);
	omr_parse_number(strrchr(bound, ':') + 1, UINT16_MAX, &port);
	endpoint->port = (uint16_t)port;
	return true;
}

static void announce(const struct omr_broker *broker, const struct omr_broker_options *options,
		     struct omr_endpoint endpoint)
{
	for (size_t i = 0; i < broker->inventory.count; i++) {
		const Omr__Device *device = broker->inventory.devices[i];

		omr_log("device %zu: %s, %s, %s", i, device->backend, device->name,
			device->architecture);
	}
	if (strcmp(endpoint.host, "0.0.0.0") == 0 || strcmp(endpoint.host, "::") == 0)
		gethostname(endpoint.host, sizeof(endpoint.host));
	printf("listening on %s@%s\n", omr_key_text(&options->keys.public_key).text,
	       omr_endpoint_text(&endpoint).text);
	fflush(stdout);
}

/* Before libzmq starts its threads, which must inherit the blocked signals. */
static int prepare_process(void)
{
	struct rlimit stack;
	sigset_t signals;

	/* Workers are handed their descriptors at the numbers that this fills. */
	omr_close_from(STDERR_FILENO + 1);
	for (int fd = 0; fd >= 0 && fd < OMR_PIPE_MEMORY;)
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	/* A huge limit would move workers' memory away from where their fence expects it. */
	if (getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur > WORKER_STACK_LIMIT) {
		stack.rlim_cur = WORKER_STACK_LIMIT;
		setrlimit(RLIMIT_STACK, &stack);
	}
	/* Workers run the back end's OpenMP, not the client's. */
	unsetenv("LD_PRELOAD");
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void report_cache(const char *trouble)
{
	omr_log("the cache is keeping no new blocks, so uploads may be slower: %s", trouble);
}

static bool start(struct loop *loop, const struct omr_broker_options *options,
		  struct omr_error *err)
{
	struct omr_broker *broker = &loop->broker;
	struct omr_endpoint endpoint = options->listen;
	int signals = prepare_process();

	if (signals < 0)
		return omr_fail_errno(err, "cannot watch for signals");
	if (!(broker->context = omr_wire_context(err)) ||
	    !omr_arena_init(&broker->arena, OMR_MAX_PACKET, err) ||
	    !omr_inventory_take(&broker->inventory, options->backends, &options->policy, err) ||
	    (options->cache_size && !omr_cache_start(options->cache_folder, options->cache_size,
						     report_cache, &broker->cache, err)) ||
	    !omr_gate_open(&broker->gate, broker->context, err) ||
	    !(broker->socket = omr_wire_server_socket(broker->context, &options->keys, err)) ||
	    !omr_wire_set(broker->socket, ZMQ_LINGER, FAREWELL_MILLISECONDS, err) ||
	    !bind_socket(broker->socket, &endpoint, err) || !watch(loop, signals, err) ||
	    !watch(loop, loop->owner ? (int)syscall(SYS_pidfd_open, loop->owner, 0) : -1, err) ||
	    !watch(loop, omr_wire_descriptor(broker->gate.socket), err) ||
	    !watch(loop, omr_wire_descriptor(broker->socket), err) ||
	    !watch(loop, broker->cache ? omr_cache_descriptor(broker->cache) : -1, err))
		return false;
	/* Its descriptor signals only what comes after the socket was found empty. */
	omr_gate_answer(&broker->gate);
	announce(broker, options, endpoint);
	return true;
}

static void stop(struct loop *loop)
{
	struct omr_broker *broker = &loop->broker;
	struct omr_outpost *outpost;
	struct omr_error err;

	while (!LIST_EMPTY(&broker->sessions))
		omr_session_end(LIST_FIRST(&broker->sessions), "the server is shutting down");
	if (broker->socket)
		zmq_close(broker->socket);
	if (broker->gate.socket)
		zmq_close(broker->gate.socket);
	for (size_t i = OWNER; i < omr_min(FIXED, loop->polled.count); i++)
		loop->polled.at[i].fd = -1;

	while ((outpost = LIST_FIRST(&broker->outposts))) {
		uint64_t timeout = OMR_SECOND;

		tend(outpost, omr_now(), &timeout);
		if (LIST_FIRST(&broker->outposts) == outpost && !await_events(loop, timeout, &err))
			break;
	}
	if (broker->context)
		zmq_ctx_term(broker->context);
	if (broker->cache)
		omr_cache_stop(broker->cache);
	omr_inventory_free(&broker->inventory);
	omr_arena_free(&broker->arena);
	free(loop->polled.at);
}

bool omr_broker_serve(const struct omr_broker_options *options, struct omr_error *err)
{
	struct loop loop = {.broker.gate = options->gate, .broker.options = options, .owner = options->owner};
	bool ok = start(&loop, options, err);

	while (ok && !loop.stopping)
		ok = await_events(&loop, work(&loop), err);
	stop(&loop);
	return ok;
}
