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
	FAREWELL_MILLISECONDS = 500,
	BACKLOG = 1024,
	/* Twice what libzmq's queue can hold of proper messages. */
	MOST_HELD = 2 * OMR_ZMQ_QUEUE * OMR_MAX_PACKET,
};

struct omr_tcp_conn {
	uint64_t cookie; /* Linux's name for the socket; 0 if the line is not open */
	uint64_t taken;	 /* bytes that have left libzmq */
	uint64_t heard;	 /* bytes that TCP had received, at the last look */
	uint64_t useful_at;
	bool has_served;
	struct omr_hash answered; /* of the route, since an earlier line's packets may come late */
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
	return (listener->socket = omr_zmq_server_socket(context, keys, err)) &&
	       omr_zmq_set(listener->socket, ZMQ_LINGER, FAREWELL_MILLISECONDS, err) &&
	       omr_zmq_set(listener->socket, ZMQ_BACKLOG, BACKLOG, err) &&
	       (listener->monitor =
			omr_zmq_monitor(context, listener->socket,
					ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_DISCONNECTED, err)) &&
	       bind_socket(listener, err);
}

void omr_listener_close(struct omr_listener *listener)
{
	omr_zmq_close(listener->socket, listener->monitor);
	free(listener->lines.at);
	*listener = (struct omr_listener){0};
}

static struct omr_tcp_conn *open_line(const struct omr_listener *listener, int descriptor)
{
	return (size_t)descriptor < listener->lines.count && listener->lines.at[descriptor].cookie
		       ? &listener->lines.at[descriptor]
		       : NULL;
}

static void forget(struct omr_listener *listener, int descriptor)
{
	struct omr_tcp_conn *line = open_line(listener, descriptor);

	if (line) {
		line->cookie = 0;
		listener->open_lines--;
	}
}

static uint64_t cookie_of(int descriptor)
{
	uint64_t cookie = 0;
	socklen_t size = sizeof(cookie);

	getsockopt(descriptor, SOL_SOCKET, SO_COOKIE, &cookie, &size);
	return cookie;
}

static void adopt(struct omr_listener *listener, int descriptor)
{
	struct omr_tcp_conn line = {.cookie = cookie_of(descriptor), .useful_at = omr_now()};
	struct omr_error err;

	forget(listener, descriptor);
	while (listener->lines.count <= (size_t)descriptor)
		if (!omr_array_push(&listener->lines, (struct omr_tcp_conn){0}, &err))
			return;
	listener->lines.at[descriptor] = line;
	listener->open_lines += line.cookie != 0;
}

int omr_listener_next_closed(struct omr_listener *listener)
{
	int descriptor;

	for (unsigned event; (event = omr_zmq_next_event(listener->monitor, &descriptor));) {
		if (event == ZMQ_EVENT_DISCONNECTED) {
			forget(listener, descriptor);
			return descriptor;
		}
		adopt(listener, descriptor);
	}
	return -1;
}

bool omr_listener_claim_reply(struct omr_listener *listener, const struct omr_zmq_socket *zmq,
			      const struct omr_received *delivery)
{
	struct omr_tcp_conn *line = open_line(listener, delivery->descriptor);
	struct omr_hash route = omr_hash_of(zmq->route, zmq->route_size);

	if (line && omr_hash_equal(line->answered, route))
		return false;
	if (line)
		line->answered = route;
	return true;
}

void omr_listener_count(struct omr_listener *listener, const struct omr_received *delivery,
			bool useful)
{
	struct omr_tcp_conn *line = open_line(listener, delivery->descriptor);

	if (!line)
		return;
	line->taken += delivery->size_on_wire;
	if (useful) {
		line->useful_at = omr_now();
		line->has_served = true;
	}
}

/* libzmq's thread may close the descriptor at any moment, and its number be used again. */
static void hang_up(struct omr_listener *listener, int descriptor)
{
	int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);

	if (copy < 0)
		return;
	/* This disconnects at once. After shutdown(), a peer could still go on sending. */
	if (cookie_of(copy) == listener->lines.at[descriptor].cookie &&
	    connect(copy, &(struct sockaddr){.sa_family = AF_UNSPEC}, sizeof(struct sockaddr)) == 0)
		forget(listener, descriptor);
	close(copy);
}

/* Returns how many bytes TCP has received in all, or 0 if it does not say. */
static uint64_t bytes_received(int descriptor)
{
	struct tcp_info info = {0};
	socklen_t size = sizeof(info);

	getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &size);
	return info.tcpi_bytes_received;
}

bool omr_listener_has_received(struct omr_listener *listener, int descriptor)
{
	struct omr_tcp_conn *line = open_line(listener, descriptor);
	uint64_t received = line ? bytes_received(descriptor) : 0;

	if (!line || received <= line->heard)
		return false;
	line->heard = received;
	line->useful_at = omr_now();
	return true;
}

static bool is_greedy(const struct omr_tcp_conn *line, int descriptor)
{
	uint64_t received = bytes_received(descriptor);
	int unread = 0;

	return ioctl(descriptor, FIONREAD, &unread) == 0 &&
	       received > line->taken + (uint64_t)unread + MOST_HELD;
}

/* Strangers go first, so that a flood of connections cannot displace a session's. */
static int least_useful(const struct omr_listener *listener)
{
	const struct omr_tcp_conn *least = NULL;

	for (int descriptor = 0; (size_t)descriptor < listener->lines.count; descriptor++) {
		const struct omr_tcp_conn *line = open_line(listener, descriptor);

		if (line && (!least || (line->has_served == least->has_served
						? line->useful_at < least->useful_at
						: least->has_served)))
			least = line;
	}
	return (int)(least - listener->lines.at);
}

void omr_listener_periodic_check(struct omr_listener *listener, uint64_t now, size_t most)
{
	for (int descriptor = 0; (size_t)descriptor < listener->lines.count; descriptor++) {
		const struct omr_tcp_conn *line = open_line(listener, descriptor);
		bool greedy = line && is_greedy(line, descriptor);

		if (greedy)
			omr_log("hung up on a client whose message had no end");
		if (greedy || (line && now > line->useful_at + IDLE_TIME))
			hang_up(listener, descriptor);
	}
	for (size_t open = listener->open_lines; open > most; open--)
		hang_up(listener, least_useful(listener));
}
