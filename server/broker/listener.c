#include "server/broker/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/util/clock.h"
#include "core/util/hash.h"
#include "core/util/units.h"
#include "proto/constants.h"
#include "server/common/log.h"

#define IDLE_TIME (6 * OMR_STALL_TIMEOUT)

enum {
	LINGER_MILLISECONDS = 500,
	BACKLOG = 1024,
	/* This is twice what libzmq's queue can hold of valid messages. */
	MAX_BUFFERED = 2 * OMR_ZMQ_QUEUE * OMR_MAX_PACKET,
};

struct omr_tcp_conn {
	uint64_t cookie;   /* the socket's SO_COOKIE; 0 if the connection is not open */
	uint64_t consumed; /* bytes that the broker has taken from libzmq */
	uint64_t received; /* bytes that TCP had received at the last check */
	uint64_t active_at;
	bool had_session;
	struct omr_hash replied_route; /* as an earlier connection's packets may come late */
};

static bool bind_socket(struct omr_listener *listener, struct omr_error *err)
{
	omr_url_list urls = {0};
	char bound[512];
	size_t size = sizeof(bound);
	uint64_t port = 0;
	bool ok =
		omr_endpoint_resolve(&listener->endpoint, &urls, err) &&
		omr_zmq_set(listener->socket, ZMQ_IPV6, strchr(urls.at[0].text, '[') != NULL, err);

	if (ok && zmq_bind(listener->socket, urls.at[0].text))
		ok = omr_fail(err, OMR_ERR_SYSTEM,
			      "cannot listen on %s: %s; choose another address with --listen",
			      omr_endpoint_text(&listener->endpoint).text, zmq_strerror(errno));
	free(urls.at);
	if (!ok)
		return false;
	zmq_getsockopt(listener->socket, ZMQ_LAST_ENDPOINT, bound, &size);
	omr_parse_number(strrchr(bound, ':') + 1, UINT16_MAX, &port);
	listener->endpoint.port = (uint16_t)port;
	return true;
}

bool omr_listener_open(struct omr_listener *listener, void *context,
		       const struct omr_key_pair *keys, const struct omr_endpoint *endpoint,
		       struct omr_error *err)
{
	*listener = (struct omr_listener){.endpoint = *endpoint};
	return omr_zmq_open_server(context, keys, &listener->socket, err) &&
	       omr_zmq_set(listener->socket, ZMQ_LINGER, LINGER_MILLISECONDS, err) &&
	       omr_zmq_set(listener->socket, ZMQ_BACKLOG, BACKLOG, err) &&
	       omr_zmq_open_monitor(context, listener->socket,
				    ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_DISCONNECTED, &listener->monitor,
				    err) &&
	       bind_socket(listener, err);
}

void omr_listener_close(struct omr_listener *listener)
{
	omr_zmq_close(listener->socket, listener->monitor);
	free(listener->conns.at);
	*listener = (struct omr_listener){0};
}

static struct omr_tcp_conn *find_conn(const struct omr_listener *listener, int descriptor)
{
	return (size_t)descriptor < listener->conns.count && listener->conns.at[descriptor].cookie
		       ? &listener->conns.at[descriptor]
		       : NULL;
}

static void remove_conn(struct omr_listener *listener, int descriptor)
{
	struct omr_tcp_conn *conn = find_conn(listener, descriptor);

	if (conn) {
		conn->cookie = 0;
		listener->open_conns--;
	}
}

static uint64_t cookie_of(int descriptor)
{
	uint64_t cookie = 0;
	socklen_t size = sizeof(cookie);

	getsockopt(descriptor, SOL_SOCKET, SO_COOKIE, &cookie, &size);
	return cookie;
}

static void add_conn(struct omr_listener *listener, int descriptor)
{
	struct omr_tcp_conn conn = {.cookie = cookie_of(descriptor), .active_at = omr_now()};

	remove_conn(listener, descriptor);
	while (listener->conns.count <= (size_t)descriptor)
		if (!omr_array_push(&listener->conns, (struct omr_tcp_conn){0}, NULL))
			return;
	listener->conns.at[descriptor] = conn;
	listener->open_conns += conn.cookie != 0;
}

int omr_listener_next_closed(struct omr_listener *listener)
{
	int descriptor;

	for (unsigned event; (event = omr_zmq_next_event(listener->monitor, &descriptor));) {
		if (event == ZMQ_EVENT_DISCONNECTED) {
			remove_conn(listener, descriptor);
			return descriptor;
		}
		add_conn(listener, descriptor);
	}
	return -1;
}

bool omr_listener_claim_reply(struct omr_listener *listener, const struct omr_zmq_socket *zmq,
			      const struct omr_received *message)
{
	struct omr_tcp_conn *conn = find_conn(listener, message->descriptor);
	struct omr_hash route = omr_hash_of(zmq->route, zmq->route_size);

	if (conn && omr_hash_equal(conn->replied_route, route))
		return false;
	if (conn)
		conn->replied_route = route;
	return true;
}

void omr_listener_count(struct omr_listener *listener, const struct omr_received *message,
			bool has_session)
{
	struct omr_tcp_conn *conn = find_conn(listener, message->descriptor);

	if (!conn)
		return;
	conn->consumed += message->size_on_wire;
	if (has_session) {
		conn->active_at = omr_now();
		conn->had_session = true;
	}
}

/* Closes a connection. It checks the cookie, as libzmq may reuse a descriptor at any time. */
static void disconnect(struct omr_listener *listener, int descriptor)
{
	int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);

	if (copy < 0)
		return;
	/* AF_UNSPEC disconnects at once. After shutdown(), a client could go on sending. */
	if (cookie_of(copy) == listener->conns.at[descriptor].cookie &&
	    connect(copy, &(struct sockaddr){.sa_family = AF_UNSPEC}, sizeof(struct sockaddr)) == 0)
		remove_conn(listener, descriptor);
	close(copy);
}

/* Returns how many bytes TCP has received in all, or 0 if Linux does not report that. */
static uint64_t bytes_received(int descriptor)
{
	struct tcp_info info = {0};
	socklen_t size = sizeof(info);

	getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &size);
	return info.tcpi_bytes_received;
}

bool omr_listener_has_received(struct omr_listener *listener, int descriptor)
{
	struct omr_tcp_conn *conn = find_conn(listener, descriptor);
	uint64_t received = conn ? bytes_received(descriptor) : 0;

	if (!conn || received <= conn->received)
		return false;
	conn->received = received;
	conn->active_at = omr_now();
	return true;
}

static bool is_over_buffered(const struct omr_tcp_conn *conn, int descriptor)
{
	uint64_t received = bytes_received(descriptor);
	int unread = 0;

	return ioctl(descriptor, FIONREAD, &unread) == 0 &&
	       received > conn->consumed + (uint64_t)unread + MAX_BUFFERED;
}

/*
 * Picks the longest inactive connection, preferring those that never had a session, so that a flood
 * of connections cannot displace a session's.
 */
static int next_to_disconnect(const struct omr_listener *listener)
{
	const struct omr_tcp_conn *choice = NULL;

	for (int descriptor = 0; (size_t)descriptor < listener->conns.count; descriptor++) {
		const struct omr_tcp_conn *conn = find_conn(listener, descriptor);

		if (conn && (!choice || (conn->had_session == choice->had_session
						 ? conn->active_at < choice->active_at
						 : choice->had_session)))
			choice = conn;
	}
	return (int)(choice - listener->conns.at);
}

void omr_listener_periodic_check(struct omr_listener *listener, uint64_t now, size_t most)
{
	for (int descriptor = 0; (size_t)descriptor < listener->conns.count; descriptor++) {
		const struct omr_tcp_conn *conn = find_conn(listener, descriptor);
		bool over_buffered = conn && is_over_buffered(conn, descriptor);

		if (over_buffered)
			omr_log("hung up on a client whose message had no end");
		if (over_buffered || (conn && now > conn->active_at + IDLE_TIME))
			disconnect(listener, descriptor);
	}
	for (size_t open = listener->open_conns; open > most; open--)
		disconnect(listener, next_to_disconnect(listener));
}
