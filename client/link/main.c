/*
 * omp-remote-link SERVERS: holds one program's keys and connections, and relays
 * between its shm and the servers. It lives until the program closes the shm,
 * by exiting or by dying, and the servers have confirmed its goodbyes.
 *
 * omp-remote-link SERVERS SESSION: says the goodbyes of a link that was killed.
 */
#include <poll.h>
#include <sodium.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/common/helper_init.h"
#include "client/link/server_session.h"
#include "client/link/stats.h"
#include "core/config/env.h"
#include "core/ipc/startup.h"
#include "core/net/busy_poll.h"
#include "core/os/stderr.h"
#include "core/util/units.h"
#include "proto/constants.h"

#define HANDOVER_POLL (100 * OMR_MICROSECOND)
#define CONFIRMATION_TIME (4 * OMR_SECOND)

struct link {
	struct omr_client_context caller;
	omr_address_list addresses;
	uint64_t session; /* with the first server */
	struct omr_server_session connections[OMR_MAX_DEVICES];
	size_t count;
	struct omr_shm shm;
	struct omr_stream streams[OMR_MAX_DEVICES];
	bool program_gone;
};

/* The descriptors of one connection. */
enum {
	PACKETS,
	EVENTS,
	EACH
};

static void watch(const struct omr_server_session *connection, struct pollfd polled[EACH],
		  uint64_t *timeout)
{
	polled[PACKETS] = polled[EVENTS] = (struct pollfd){.fd = -1, .events = POLLIN};
	if (connection->state == OMR_SERVER_SESSION_ENDED ||
	    connection->dial.state == OMR_CONNECT_CLOSED)
		return;
	polled[EVENTS].fd = omr_zmq_descriptor(connection->dial.monitor);
	if (!connection->hello_sent)
		return;
	polled[PACKETS].fd = omr_zmq_descriptor(connection->dial.socket);
	if (omr_zmq_has_input(connection->dial.socket))
		*timeout = 0;
}

static bool any_is(const struct link *link, enum omr_server_session_state state)
{
	for (size_t i = 0; i < link->count; i++)
		if (link->connections[i].state == state)
			return true;
	return false;
}

/*
 * Ends the session with one server, and closes only that server's devices: the program may have no
 * more need of them. Returns whether the link has other sessions to go on with.
 */
static bool go_on_without(struct link *link, struct omr_server_session *failed,
			  const struct omr_error *err)
{
	if (link->program_gone || !failed->streams)
		return false;
	for (size_t i = 0; i < failed->welcome->n_devices; i++)
		omr_stream_close_local(&failed->streams[i], err->text);
	omr_server_session_leave(failed);
	failed->peer.connected = false;
	return any_is(link, OMR_SERVER_SESSION_CONNECTED) ||
	       any_is(link, OMR_SERVER_SESSION_RESUMING);
}

/* Sleeps until the program or a server stirs, then handles what the servers did. */
static bool await_events(struct link *link, uint64_t timeout, struct omr_error *err)
{
	struct pollfd polled[1 + EACH * OMR_MAX_DEVICES];

	polled[0] =
		(struct pollfd){.fd = link->program_gone ? -1 : OMR_SHM_SOCKET, .events = POLLIN};
	for (size_t i = 0; i < link->count; i++) {
		if (!omr_server_session_service(&link->connections[i], &timeout, err) &&
		    !go_on_without(link, &link->connections[i], err))
			return false;
		watch(&link->connections[i], &polled[1 + EACH * i], &timeout);
	}
	if (link->program_gone && !any_is(link, OMR_SERVER_SESSION_LEAVING))
		timeout = 0;
	if (!omr_busy_poll(polled, 1 + EACH * link->count, timeout, err))
		return false;
	if (polled[0].revents && !omr_shm_relay_drain(&link->shm))
		link->program_gone = true;

	for (size_t i = 0; i < link->count; i++) {
		const struct pollfd *own = &polled[1 + EACH * i];

		link->connections[i].stirred = own[EVENTS].revents;
		if (own[PACKETS].fd >= 0 && (own[PACKETS].revents || timeout == 0) &&
		    !omr_server_session_receive(&link->connections[i], err) &&
		    !go_on_without(link, &link->connections[i], err))
			return false;
	}
	return true;
}

static bool dial_all(struct link *link, const char *servers, struct omr_error *err)
{
	static const char *const cache_modes[] = {
		[OMR_CACHE_AUTO] = "auto", [OMR_CACHE_ON] = "on", [OMR_CACHE_OFF] = "off", NULL};
	unsigned cache_mode;

	if (!omr_env_choice("LIBOMPTARGET_REMOTE_CACHE", cache_modes, &cache_mode, err) ||
	    !omr_address_book_resolve(servers, &link->addresses, err))
		return false;
	if (link->addresses.count == 0)
		return omr_fail(err, OMR_ERR_INVALID,
				"no server is named. Set LIBOMPTARGET_REMOTE_SERVERS to "
				"SERVERKEY@HOST[:PORT], or save one with `omp-remote add NAME "
				"ADDRESS`; `omp-remote run` without either starts a private one.");
	if (link->addresses.count > OMR_MAX_DEVICES)
		return omr_fail(err, OMR_ERR_UNSUPPORTED, "name at most %d servers",
				OMR_MAX_DEVICES);
	link->caller.cache_mode = (enum omr_cache_mode)cache_mode;
	if (!omr_user_keys(&link->caller.keys, err) ||
	    !(link->caller.context = omr_zmq_context(err)))
		return false;
	if (!link->session) {
		randombytes_buf(&link->session, sizeof(link->session));
		link->session = link->session / 2 + 1; /* so that no server's is 0 */
	}

	while (link->count < link->addresses.count) {
		size_t i = link->count++;

		if (!omr_server_session_open(&link->connections[i], &link->caller,
					     &link->addresses.at[i], link->session + i, err))
			return false;
	}
	return true;
}

static bool await_welcomes(struct link *link, struct omr_error *err)
{
	while (any_is(link, OMR_SERVER_SESSION_STARTING))
		if (!await_events(link, OMR_SECOND, err) ||
		    (link->program_gone && !omr_fail(err, OMR_ERR_SYSTEM, "the program has gone")))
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
			err, OMR_ERR_UNSUPPORTED,
			"the servers have %zu devices, and a program can use %d; name fewer", total,
			OMR_MAX_DEVICES);
	if (!omr_shm_open(&link->shm, OMR_SHM_RELAY, OMR_SHM_MEMORY, OMR_SHM_SOCKET, total, err))
		return false;
	close(OMR_SHM_MEMORY);

	for (size_t i = 0, first = 0; i < link->count; i++) {
		omr_server_session_attach(&link->connections[i], &link->streams[first],
					  &link->shm.channels[first]);
		first += link->connections[i].welcome->n_devices;
	}
	return true;
}

static bool send_roster(struct link *link, const struct omr_error *failure)
{
	Omr__StartupReply__Server servers[OMR_MAX_DEVICES], *pointers[OMR_MAX_DEVICES];
	Omr__StartupReply roster = OMR__STARTUP_REPLY__INIT;
	struct omr_error err;

	if (failure) {
		roster.failure = (char *)failure->text;
		roster.failure_cause = failure->cause;
	}
	for (size_t i = 0; !failure && i < link->count; i++) {
		omr__startup_reply__server__init(&servers[i]);
		servers[i].address = link->connections[i].name.text;
		servers[i].welcome = link->connections[i].welcome;
		pointers[roster.n_servers++] = &servers[i];
	}
	roster.servers = pointers;
	roster.session = link->session;
	return omr_startup_reply_write(OMR_SHM_SOCKET, &roster, &err);
}

static bool relay(struct link *link, struct omr_error *err)
{
	while (!link->program_gone) {
		uint64_t timeout = OMR_SECOND;

		omr_link_stats_publish(link->streams, link->shm.count);
		if (!omr_streams_service(&link->shm, link->streams, &timeout, err) ||
		    !await_events(link, timeout, err))
			return false;
	}
	return true;
}

static bool serve_program(struct link *link, const char *servers)
{
	struct omr_error err;
	bool ok = dial_all(link, servers, &err) && await_welcomes(link, &err) &&
		  open_lanes(link, &err);

	if (send_roster(link, ok ? NULL : &err) && ok)
		ok = relay(link, &err);
	for (size_t i = 0; i < link->shm.count; i++) {
		if (!ok)
			omr_stream_close_local(&link->streams[i], err.text);
		omr_stream_free(&link->streams[i]);
	}
	return ok;
}

/* Returns true if the program is a container's first process, whose end kills all the others. */
static bool dies_with_program(void)
{
	struct ucred program = {0};
	socklen_t size = sizeof(program);

	getsockopt(OMR_SHM_SOCKET, SOL_SOCKET, SO_PEERCRED, &program, &size);
	return program.pid == 1;
}

/* Lets the program end once the goodbyes have left; if we die with it, once they are confirmed. */
static void release_program(struct link *link)
{
	uint64_t deadline = dies_with_program() ? omr_now() + CONFIRMATION_TIME : 0;
	struct omr_error ignored;

	for (size_t i = 0; i < link->count; i++)
		while (omr_server_session_is_flushing(&link->connections[i]))
			await_events(link, HANDOVER_POLL, &ignored);
	while (any_is(link, OMR_SERVER_SESSION_LEAVING) && omr_now() < deadline)
		await_events(link, OMR_SECOND, &ignored);
	shutdown(OMR_SHM_SOCKET, SHUT_RDWR);
}

static void leave_all(struct link *link)
{
	struct omr_error ignored;

	link->program_gone = true;
	for (size_t i = 0; i < link->count; i++)
		omr_server_session_leave(&link->connections[i]);
	release_program(link);
	while (any_is(link, OMR_SERVER_SESSION_LEAVING))
		await_events(link, OMR_SECOND, &ignored);
	for (size_t i = 0; i < link->count; i++)
		omr_server_session_close(&link->connections[i]);
	if (link->caller.context)
		zmq_ctx_term(link->caller.context);
}

int main(int argc, char **argv)
{
	static struct link link = {.shm.socket = OMR_SHM_SOCKET};
	struct omr_error ignored;
	bool ok;

	if (argc != 2 && (argc != 3 || !omr_parse_number(argv[2], UINT64_MAX, &link.session))) {
		omr_print_stderr("",
				 "omp-remote-link is started by omp-remote's library, not by hand");
		return 2;
	}
	omr_helper_init(0);
	link.program_gone = argc == 3;
	ok = link.program_gone ? dial_all(&link, argv[1], &ignored) : serve_program(&link, argv[1]);
	omr_link_stats_publish(link.streams, link.shm.count);
	leave_all(&link);
	omr_key_pair_wipe(&link.caller.keys);
	return !ok;
}
