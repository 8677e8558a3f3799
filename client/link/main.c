/*
 * omp-remote-link SERVERS: holds one program's keys and connections, and relays
 * between its pipe and the servers. It lives until the program closes the pipe,
 * by exiting or by dying.
 */
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

#include "client/link/connection.h"
#include "core/files.h"
#include "core/stream/protocol.h"
#include "core/stream/roster.h"
#include "core/stream/vigil.h"
#include "core/text.h"
#include "core/variables.h"

struct link {
	struct omr_key_pair keys;
	omr_address_list addresses;
	void *context;
	struct omr_connection connections[OMR_MAX_DEVICES];
	size_t count;
	struct omr_pipe pipe;
	struct omr_lane lanes[OMR_MAX_DEVICES];
	bool program_gone;
};

/* The program's settings are for the program: under MPI, for one, it is pinned to a busy core. */
static void shed_inheritance(void)
{
	static const int ignored[] = {SIGPIPE, SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2};
	int null = open("/dev/null", O_RDWR);
	cpu_set_t everywhere;
	sigset_t none;

	for (int fd = 0; null >= 0 && fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	omr_close_from(OMR_PIPE_MEMORY + 1);
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	/* A scheduler may signal a whole job, and the program's handler still needs its data. */
	for (size_t i = 0; i < OMR_LENGTH(ignored); i++)
		signal(ignored[i], SIG_IGN);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	memset(&everywhere, 0xff, sizeof(everywhere));
	sched_setaffinity(0, sizeof(everywhere), &everywhere);
	if (chdir("/"))
		return; /* it only keeps a folder busy */
}

/* Sleeps until the program or a server stirs, then handles what the servers did. */
static bool await_events(struct link *link, uint64_t nanoseconds, struct omr_error *err)
{
	struct pollfd polled[1 + 2 * OMR_MAX_DEVICES];

	polled[0] = (struct pollfd){.fd = OMR_PIPE_SOCKET, .events = POLLIN};
	for (size_t i = 0; i < link->count; i++) {
		struct omr_connection *connection = &link->connections[i];

		polled[1 + 2 * i] = polled[2 + 2 * i] = polled[0];
		polled[1 + 2 * i].fd = omr_wire_descriptor(connection->peer.wire.socket);
		polled[2 + 2 * i].fd = omr_wire_descriptor(connection->monitor);
		if (omr_wire_has_input(connection->peer.wire.socket))
			nanoseconds = 0;
	}
	if (!omr_vigil(polled, 1 + 2 * link->count, nanoseconds, err))
		return false;
	if (polled[0].revents && !omr_pipe_relay_answers(&link->pipe))
		link->program_gone = true;

	for (size_t i = 0; i < link->count; i++) {
		struct omr_connection *connection = &link->connections[i];

		if (((polled[1 + 2 * i].revents || nanoseconds == 0) &&
		     !omr_connection_take_packets(connection, err)) ||
		    ((polled[2 + 2 * i].revents || connection->state != OMR_CONNECTED) &&
		     !omr_connection_take_events(connection, err)))
			return false;
	}
	return true;
}

static bool all_connected(const struct link *link)
{
	for (size_t i = 0; i < link->count; i++)
		if (link->connections[i].state != OMR_CONNECTED)
			return false;
	return true;
}

static bool connect_all(struct link *link, const char *servers, struct omr_error *err)
{
	static const char *const cache_modes[] = {
		[OMR_CACHE_AUTO] = "auto", [OMR_CACHE_ON] = "on", [OMR_CACHE_OFF] = "off", NULL};
	unsigned cache_mode;

	if (!omr_variable_choice("LIBOMPTARGET_REMOTE_CACHE", cache_modes, &cache_mode, err) ||
	    !omr_servers_find(servers, &link->addresses, err))
		return false;
	if (link->addresses.count == 0)
		return omr_fail(err, OMR_INVALID,
				"no server is named. Set LIBOMPTARGET_REMOTE_SERVERS to "
				"SERVERKEY@HOST[:PORT], or save one with `omp-remote add NAME "
				"ADDRESS`; `omp-remote run` without either starts a private one.");
	if (link->addresses.count > OMR_MAX_DEVICES)
		return omr_fail(err, OMR_UNSUPPORTED, "name at most %d servers", OMR_MAX_DEVICES);
	if (!omr_user_keys(&link->keys, err))
		return false;
	link->context = omr_wire_context(err);
	if (!link->context)
		return false;

	while (link->count < link->addresses.count) {
		size_t i = link->count++;

		if (!omr_connection_open(&link->connections[i], link->context,
					 &link->addresses.at[i], &link->keys,
					 (enum omr_cache_mode)cache_mode, err))
			return false;
	}
	while (!all_connected(link))
		if (!await_events(link, 100 * OMR_MILLISECOND, err) ||
		    (link->program_gone && !omr_fail(err, OMR_SYSTEM, "the program has gone")))
			return false;
	return true;
}

static bool open_lanes(struct link *link, struct omr_error *err)
{
	size_t total = 0;

	for (size_t i = 0; i < link->count; i++)
		total += link->connections[i].welcome->n_devices;
	if (total > OMR_MAX_DEVICES)
		return omr_fail(
			err, OMR_UNSUPPORTED,
			"the servers have %zu devices, and a program can use %d; name fewer", total,
			OMR_MAX_DEVICES);
	if (!omr_pipe_open(&link->pipe, OMR_RELAY, OMR_PIPE_MEMORY, OMR_PIPE_SOCKET, total, err))
		return false;
	close(OMR_PIPE_MEMORY);

	for (size_t i = 0, first = 0; i < link->count; i++) {
		omr_connection_attach(&link->connections[i], &link->lanes[first],
				      &link->pipe.channels[first]);
		first += link->connections[i].welcome->n_devices;
	}
	return true;
}

static bool send_roster(struct link *link, const struct omr_error *failure)
{
	Omr__Roster__Server servers[OMR_MAX_DEVICES], *pointers[OMR_MAX_DEVICES];
	Omr__Roster roster = OMR__ROSTER__INIT;
	struct omr_error err;

	if (failure)
		roster.failure = (char *)failure->text;
	for (size_t i = 0; !failure && i < link->count; i++) {
		omr__roster__server__init(&servers[i]);
		servers[i].address = link->connections[i].name.text;
		servers[i].welcome = link->connections[i].welcome;
		pointers[roster.n_servers++] = &servers[i];
	}
	roster.servers = pointers;
	return omr_roster_write(OMR_PIPE_SOCKET, &roster, &err);
}

/* A send fails as soon as the connection does; the monitor's event, with the details, follows. */
static bool explain_loss(struct link *link, struct omr_error *err)
{
	for (uint64_t end = omr_now() + OMR_SECOND; omr_now() < end && !link->program_gone;)
		if (!await_events(link, 100 * OMR_MILLISECOND, err))
			break;
	return false;
}

static bool relay(struct link *link, struct omr_error *err)
{
	while (!link->program_gone) {
		uint64_t timeout = 3600 * OMR_SECOND;

		if (!omr_lanes_tend(&link->pipe, link->lanes, &timeout, err))
			return explain_loss(link, err);
		if (!await_events(link, timeout, err))
			return false;
	}
	return true;
}

int main(int argc, char **argv)
{
	static struct link link = {.pipe.socket = OMR_PIPE_SOCKET};
	struct omr_error err;
	bool ok;

	if (argc != 2) {
		omr_say("", "omp-remote-link is started by omp-remote's library, not by hand");
		return 2;
	}
	shed_inheritance();
	ok = connect_all(&link, argv[1], &err) && open_lanes(&link, &err);
	if (send_roster(&link, ok ? NULL : &err) && ok)
		ok = relay(&link, &err);

	/* A program cannot go on without any one of its servers. */
	for (size_t i = 0; i < link.pipe.count; i++) {
		if (!ok)
			omr_lane_close_local(&link.lanes[i], err.text);
		omr_lane_free(&link.lanes[i]);
	}
	for (size_t i = 0; i < link.count; i++)
		omr_connection_close(&link.connections[i]);
	if (link.context)
		zmq_ctx_term(link.context);
	close(OMR_PIPE_SOCKET);
	omr_key_pair_wipe(&link.keys);
	return !ok;
}
