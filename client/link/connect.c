#include "client/link/connect.h"

#include <linux/sockios.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/os/socket.h"
#include "core/util/clock.h"

#define TIME_FOR_EACH_ADDRESS OMR_SECOND
#define TIME_FOR_LAST_ADDRESS (4 * OMR_SECOND)
#define TIME_TO_IDENTIFY (4 * OMR_SECOND)
#define HANDSHAKE_TIME (10 * OMR_SECOND)

enum {
	ZAP_INTERNAL_ERROR = 500,
	ZMTP_FIRST_BYTE = 0xff,
};

static void enter(struct omr_connect_attempt *attempt, enum omr_connect_state state)
{
	attempt->state = state;
	attempt->since = omr_now();
}

void omr_connect_close(struct omr_connect_attempt *attempt, int linger_milliseconds)
{
	if (attempt->socket)
		omr_zmq_set(attempt->socket, ZMQ_LINGER, linger_milliseconds, NULL);
	/* Reset the connection, or Linux would send its queued bytes ahead of the next one's. */
	if (attempt->state == OMR_CONNECT_OPEN && linger_milliseconds == 0)
		setsockopt(attempt->descriptor, SOL_SOCKET, SO_LINGER,
			   &(struct linger){.l_onoff = 1}, sizeof(struct linger));
	omr_zmq_close(attempt->socket, attempt->monitor);
	attempt->socket = attempt->monitor = NULL;
	enter(attempt, OMR_CONNECT_CLOSED);
}

static bool connect_next_address(struct omr_connect_attempt *attempt, struct omr_error *err)
{
	const char *url = attempt->urls->at[attempt->next_url++].text;

	omr_connect_close(attempt, 0);
	enter(attempt, OMR_CONNECT_CONNECTING);
	return omr_zmq_open_client(attempt->context, attempt->keys, attempt->server,
				   &attempt->socket, err) &&
	       omr_zmq_set(attempt->socket, ZMQ_IPV6, strchr(url, '[') != NULL, err) &&
	       omr_zmq_open_monitor(attempt->context, attempt->socket, ZMQ_EVENT_ALL,
				    &attempt->monitor, err) &&
	       (zmq_connect(attempt->socket, url) == 0 ||
		omr_fail_errno(err, "cannot connect to %s", url));
}

bool omr_connect_start(struct omr_connect_attempt *attempt, struct omr_error *err)
{
	attempt->next_url = 0;
	return connect_next_address(attempt, err) && omr_connect_advance(attempt, err);
}

static enum omr_connect_state state_after(enum omr_connect_state state, unsigned event)
{
	switch (event) {
	case ZMQ_EVENT_CONNECTED:
		return OMR_CONNECT_HANDSHAKING;
	case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
		return OMR_CONNECT_OPEN;
	case ZMQ_EVENT_CLOSED:
		return state == OMR_CONNECT_CONNECTING ? OMR_CONNECT_REFUSED : state;
	case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
		return OMR_CONNECT_AUTH_FAILED;
	case ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL:
	case ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL:
		return OMR_CONNECT_HANDSHAKE_FAILED;
	case ZMQ_EVENT_DISCONNECTED:
		return state == OMR_CONNECT_OPEN ? OMR_CONNECT_DROPPED
						 : OMR_CONNECT_HANDSHAKE_FAILED;
	default:
		return state;
	}
}

static void handle_events(struct omr_connect_attempt *attempt)
{
	unsigned event;
	int value;

	while (attempt->state <= OMR_CONNECT_OPEN &&
	       (event = omr_zmq_next_event(attempt->monitor, &value))) {
		if (event == ZMQ_EVENT_CONNECTED)
			attempt->descriptor = value;
		if (event == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH)
			attempt->keys_unreadable = value == ZAP_INTERNAL_ERROR;
		if (state_after(attempt->state, event) != attempt->state)
			enter(attempt, state_after(attempt->state, event));
	}
}

bool omr_connect_advance(struct omr_connect_attempt *attempt, struct omr_error *err)
{
	for (;;) {
		bool last = attempt->next_url == attempt->urls->count;

		handle_events(attempt);
		if (attempt->state == OMR_CONNECT_HANDSHAKING &&
		    omr_now() - attempt->since > HANDSHAKE_TIME)
			enter(attempt, OMR_CONNECT_HANDSHAKE_TIMEOUT);
		if (attempt->state == OMR_CONNECT_CONNECTING &&
		    omr_now() - attempt->since >
			    (last ? TIME_FOR_LAST_ADDRESS : TIME_FOR_EACH_ADDRESS))
			enter(attempt, OMR_CONNECT_TIMEOUT);
		if (last || (attempt->state != OMR_CONNECT_REFUSED &&
			     attempt->state != OMR_CONNECT_TIMEOUT))
			return true;
		if (!connect_next_address(attempt, err))
			return false;
	}
}

uint64_t omr_connect_idle_time(const struct omr_connect_attempt *attempt)
{
	struct tcp_info info;
	socklen_t size = sizeof(info);

	if (getsockopt(attempt->descriptor, IPPROTO_TCP, TCP_INFO, &info, &size))
		return UINT64_MAX;
	return info.tcpi_last_data_recv * OMR_MILLISECOND;
}

uint64_t omr_connect_bytes_written(const struct omr_connect_attempt *attempt)
{
	struct tcp_info info = {0};
	socklen_t size = sizeof(info);
	int unacknowledged = 0;

	getsockopt(attempt->descriptor, IPPROTO_TCP, TCP_INFO, &info, &size);
	ioctl(attempt->descriptor, SIOCOUTQ, &unacknowledged);
	return (uint64_t)info.tcpi_bytes_acked + (uint64_t)unacknowledged;
}

static const char *last_address(const struct omr_connect_attempt *attempt)
{
	return attempt->urls->at[attempt->next_url - 1].text + strlen("tcp://");
}

bool omr_connect_is_refused_locally(const struct omr_connect_attempt *attempt)
{
	return attempt->state == OMR_CONNECT_REFUSED &&
	       (strncmp(last_address(attempt), "127.", strlen("127.")) == 0 ||
		strncmp(last_address(attempt), "[::1]", strlen("[::1]")) == 0);
}

enum omr_listener_kind omr_connect_identify_listener(const struct omr_connect_attempt *attempt)
{
	struct omr_host_addresses addresses;
	struct omr_endpoint endpoint;
	int connection;
	uint8_t byte;
	bool came;

	if (!omr_endpoint_parse(last_address(attempt), &endpoint, NULL) ||
	    !omr_socket_resolve(endpoint.host, endpoint.port, &addresses, NULL) ||
	    (connection = omr_socket_connect(addresses.at, 0, TIME_TO_IDENTIFY)) < 0)
		return OMR_LISTENER_CLOSES;
	came = recv(connection, &byte, 1, 0) == 1;
	close(connection);
	if (!came)
		return OMR_LISTENER_CLOSES;
	return byte == ZMTP_FIRST_BYTE ? OMR_LISTENER_ZEROMQ : OMR_LISTENER_FOREIGN;
}
