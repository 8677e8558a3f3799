/*
 * omp-remote-link SERVERS: holds one program's keys and connections, and relays between the
 * program's shm and the servers. It exits when the program has closed the shm's socket, by exiting
 * or dying, and the servers have confirmed each Goodbye.
 *
 * omp-remote-link SERVERS SESSION: ends the sessions of a link that was killed.
 */
#include <poll.h>
#include <sodium.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/common/helper_init.h"
#include "client/link/server_session.h"
#include "core/config/env.h"
#include "core/ipc/startup.h"
#include "core/net/busy_poll.h"
#include "core/os/stderr.h"
#include "core/util/units.h"
#include "proto/constants.h"

#define FLUSH_POLL_INTERVAL (100 * OMR_MICROSECOND)
#define CONFIRMATION_TIME (4 * OMR_SECOND)

struct link {
	struct omr_client_context client;
	omr_address_list addresses;
	uint64_t first_id; /* of the session with the first server; the others count up from it */
	struct omr_server_session sessions[OMR_MAX_DEVICES];
	size_t count;
	struct omr_shm shm;
	struct omr_stream streams[OMR_MAX_DEVICES];
	bool is_relaying, program_gone;
	struct omr_error err; /* the latest failure, for the program if it is still there */
};

/* The positions of one session's descriptors in the poll array. */
enum {
	PACKETS,
	EVENTS,
	PER_SESSION
};

static void set_pollfds(const struct omr_server_session *session, struct pollfd polled[PER_SESSION],
			uint64_t *timeout)
{
	polled[PACKETS] = polled[EVENTS] = (struct pollfd){.fd = -1, .events = POLLIN};
	if (session->state == OMR_SERVER_SESSION_ENDED ||
	    session->attempt.state == OMR_CONNECT_CLOSED)
		return;
	polled[EVENTS].fd = omr_zmq_descriptor(session->attempt.monitor);
	if (!session->hello_sent)
		return;
	polled[PACKETS].fd = omr_zmq_descriptor(session->attempt.socket);
	if (omr_zmq_has_input(session->attempt.socket))
		*timeout = 0;
}

static bool any_is(const struct link *link, enum omr_server_session_state state)
{
	for (size_t i = 0; i < link->count; i++)
		if (link->sessions[i].state == state)
			return true;
	return false;
}

/*
 * Ends a failed session, and closes only its own devices, which the program may no longer need.
 * Returns true if the link has other sessions to go on with.
 */
static bool drop_failed_session(struct link *link, struct omr_server_session *failed)
{
	if (link->program_gone || !failed->streams)
		return false;
	for (size_t i = 0; i < failed->welcome->n_devices; i++)
		omr_stream_close_local(&failed->streams[i], link->err.text);
	omr_server_session_leave(failed);
	failed->transport.connected = false;
	return any_is(link, OMR_SERVER_SESSION_CONNECTED) ||
	       any_is(link, OMR_SERVER_SESSION_RESUMING);
}

/* Services the sessions, sleeps until the program or a server has work, then receives packets. */
static bool wait_for_events(struct link *link, uint64_t timeout)
{
	struct pollfd polled[1 + PER_SESSION * OMR_MAX_DEVICES];
	omr_shm_list shms = {&(struct omr_shm *){&link->shm}, .count = link->is_relaying ? 1 : 0};

	polled[0] =
		(struct pollfd){.fd = link->program_gone ? -1 : OMR_SHM_SOCKET, .events = POLLIN};
	for (size_t i = 0; i < link->count; i++) {
		if (!omr_server_session_service(&link->sessions[i], &timeout, &link->err) &&
		    !drop_failed_session(link, &link->sessions[i]))
			return false;
		set_pollfds(&link->sessions[i], &polled[1 + PER_SESSION * i], &timeout);
	}
	if (link->program_gone && !any_is(link, OMR_SERVER_SESSION_LEAVING))
		timeout = 0;
	if (!omr_busy_poll(polled, 1 + PER_SESSION * link->count, &shms, timeout, &link->err))
		return false;
	if (polled[0].revents && !omr_shm_relay_drain(&link->shm))
		link->program_gone = true;

	for (size_t i = 0; i < link->count; i++) {
		const struct pollfd *own = &polled[1 + PER_SESSION * i];

		link->sessions[i].has_events = own[EVENTS].revents;
		if (own[PACKETS].fd >= 0 && (own[PACKETS].revents || timeout == 0) &&
		    !omr_server_session_receive(&link->sessions[i], &link->err) &&
		    !drop_failed_session(link, &link->sessions[i]))
			return false;
	}
	return true;
}

static bool open_sessions(struct link *link, const char *servers)
{
	static const char *const cache_modes[] = {
		[OMR_CACHE_AUTO] = "auto", [OMR_CACHE_ON] = "on", [OMR_CACHE_OFF] = "off", NULL};
	unsigned cache_mode;

	if (!omr_env_choice("LIBOMPTARGET_REMOTE_CACHE", cache_modes, &cache_mode, &link->err) ||
	    !omr_address_book_resolve(servers, &link->addresses, &link->err))
		return false;
	if (link->addresses.count == 0)
		return omr_fail(&link->err, OMR_ERR_INVALID,
				"no server is named. Set LIBOMPTARGET_REMOTE_SERVERS to "
				"SERVERKEY@HOST[:PORT], or save one with `omp-remote add NAME "
				"ADDRESS`; `omp-remote run` without either starts a private one.");
	if (link->addresses.count > OMR_MAX_DEVICES)
		return omr_fail(&link->err, OMR_ERR_UNSUPPORTED, "name at most %d servers",
				OMR_MAX_DEVICES);
	link->client.cache_mode = (enum omr_cache_mode)cache_mode;
	if (!omr_user_keys(&link->client.keys, &link->err) ||
	    !(link->client.context = omr_zmq_context(&link->err)))
		return false;
	if (!link->first_id) {
		randombytes_buf(&link->first_id, sizeof(link->first_id));
		link->first_id = link->first_id / 2 + 1; /* so that no id is 0 */
	}

	while (link->count < link->addresses.count) {
		size_t i = link->count++;

		if (!omr_server_session_open(&link->sessions[i], &link->client,
					     &link->addresses.at[i], link->first_id + i,
					     &link->err))
			return false;
	}
	return true;
}

static bool wait_for_welcomes(struct link *link)
{
	while (any_is(link, OMR_SERVER_SESSION_STARTING)) {
		if (!wait_for_events(link, OMR_SECOND))
			return false;
		if (link->program_gone)
			return omr_fail(&link->err, OMR_ERR_SYSTEM, "the program has gone");
	}
	return true;
}

static bool open_streams(struct link *link)
{
	size_t total = 0;

	for (size_t i = 0; i < link->count; i++)
		total += link->sessions[i].welcome->n_devices;
	if (total > OMR_MAX_DEVICES)
		return omr_fail(
			&link->err, OMR_ERR_UNSUPPORTED,
			"the servers have %zu devices, and a program can use %d; name fewer", total,
			OMR_MAX_DEVICES);
	if (!omr_shm_open(&link->shm, OMR_SHM_RELAY, OMR_SHM_MEMORY, OMR_SHM_SOCKET, total,
			  &link->err))
		return false;
	close(OMR_SHM_MEMORY);

	for (size_t i = 0, first = 0; i < link->count; i++) {
		omr_server_session_attach(&link->sessions[i], &link->streams[first],
					  &link->shm.channels[first]);
		first += link->sessions[i].welcome->n_devices;
	}
	return true;
}

static bool send_startup_reply(struct link *link, const struct omr_error *failure)
{
	Omr__StartupReply__Server servers[OMR_MAX_DEVICES], *pointers[OMR_MAX_DEVICES];
	Omr__StartupReply reply = OMR__STARTUP_REPLY__INIT;

	for (size_t i = 0; !failure && i < link->count; i++) {
		omr__startup_reply__server__init(&servers[i]);
		servers[i].address = link->sessions[i].name.text;
		servers[i].welcome = link->sessions[i].welcome;
		pointers[reply.n_servers++] = &servers[i];
	}
	reply.servers = pointers;
	reply.session = link->first_id;
	return omr_startup_reply_write(OMR_SHM_SOCKET, &reply, failure);
}

static void publish(_Atomic uint64_t *counter, uint64_t value)
{
	atomic_store_explicit(counter, value, memory_order_relaxed);
}

/* Puts the link's measurements in the shm, for the library's report and progress line. */
static void publish_stats(const struct link *link)
{
	for (size_t i = 0; i < link->shm.count; i++) {
		const struct omr_stream *stream = &link->streams[i];
		struct omr_link_stats *stats = &stream->channel->state->link.stats;

		publish(&stats->acknowledged, stream->out.acknowledged);
		publish(&stats->round_trip, stream->transport->bandwidth.min_round_trip);
		if (stream->number == 0) {
			publish(&stats->sent, stream->transport->traffic.sent);
			publish(&stats->received, stream->transport->traffic.received);
		}
	}
}

static bool relay(struct link *link)
{
	link->is_relaying = true;
	while (!link->program_gone) {
		uint64_t timeout = OMR_SECOND;

		publish_stats(link);
		if (!omr_streams_service(&link->shm, link->streams, &timeout, &link->err) ||
		    !wait_for_events(link, timeout))
			return false;
	}
	return true;
}

static bool serve_program(struct link *link, const char *servers)
{
	bool ok = open_sessions(link, servers) && wait_for_welcomes(link) && open_streams(link);

	if (send_startup_reply(link, ok ? NULL : &link->err) && ok)
		ok = relay(link);
	for (size_t i = 0; i < link->shm.count; i++) {
		if (!ok)
			omr_stream_close_local(&link->streams[i], link->err.text);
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

/* Lets the program exit once each Goodbye is sent, or confirmed if that exit kills the link. */
static void release_program(struct link *link)
{
	uint64_t deadline = dies_with_program() ? omr_now() + CONFIRMATION_TIME : 0;

	for (size_t i = 0; i < link->count; i++)
		while (omr_server_session_is_flushing(&link->sessions[i]))
			wait_for_events(link, FLUSH_POLL_INTERVAL);
	while (any_is(link, OMR_SERVER_SESSION_LEAVING) && omr_now() < deadline)
		wait_for_events(link, OMR_SECOND);
	shutdown(OMR_SHM_SOCKET, SHUT_RDWR);
}

static void leave_all(struct link *link)
{
	link->program_gone = true;
	link->is_relaying = false;
	for (size_t i = 0; i < link->count; i++)
		omr_server_session_leave(&link->sessions[i]);
	release_program(link);
	while (any_is(link, OMR_SERVER_SESSION_LEAVING))
		wait_for_events(link, OMR_SECOND);
	for (size_t i = 0; i < link->count; i++)
		omr_server_session_close(&link->sessions[i]);
	if (link->client.context)
		zmq_ctx_term(link->client.context);
}

int main(int argc, char **argv)
{
	static struct link link = {.shm.socket = OMR_SHM_SOCKET};
	bool ok;

	if (argc != 2 && (argc != 3 || !omr_parse_number(argv[2], UINT64_MAX, &link.first_id))) {
		omr_print_stderr("",
				 "omp-remote-link is started by omp-remote's library, not by hand");
		return 2;
	}
	omr_helper_init(0);
	link.program_gone = argc == 3;
	ok = link.program_gone ? open_sessions(&link, argv[1]) : serve_program(&link, argv[1]);
	publish_stats(&link);
	leave_all(&link);
	omr_key_pair_wipe(&link.client.keys);
	return !ok;
}
