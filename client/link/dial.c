#include "client/link/dial.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>

#include "core/clock.h"

#define TIME_FOR_EACH_ADDRESS OMR_SECOND
#define TIME_FOR_LAST_ADDRESS (4 * OMR_SECOND)
#define HANDSHAKE_TIME (10 * OMR_SECOND)

static void enter(struct omr_dial *dial, enum omr_dial_state state)
{
	dial->state = state;
	dial->since = omr_now();
}

void omr_dial_hang_up(struct omr_dial *dial, int linger_milliseconds)
{
	struct omr_error ignored;

	if (dial->socket)
		omr_wire_set(dial->socket, ZMQ_LINGER, linger_milliseconds, &ignored);
	/* Or Linux would go on sending what it holds, in the way of the next connection. */
	if (dial->state == OMR_OPEN && linger_milliseconds == 0)
		setsockopt(dial->descriptor, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
			   sizeof(struct linger));
	omr_wire_close(dial->socket, dial->monitor);
	dial->socket = dial->monitor = NULL;
	enter(dial, OMR_HUNG_UP);
}

static bool dial_next_address(struct omr_dial *dial, struct omr_error *err)
{
	const char *url = dial->urls->at[dial->next_url++].text;

	omr_dial_hang_up(dial, 0);
	enter(dial, OMR_DIALLING);
	return (dial->socket =
			omr_wire_client_socket(dial->context, dial->keys, dial->server, err)) &&
	       omr_wire_set(dial->socket, ZMQ_IPV6, strchr(url, '[') != NULL, err) &&
	       (dial->monitor =
			omr_wire_monitor(dial->context, dial->socket, ZMQ_EVENT_ALL, err)) &&
	       (zmq_connect(dial->socket, url) == 0 ||
		omr_fail_errno(err, "cannot connect to %s", url));
}

bool omr_dial_start(struct omr_dial *dial, struct omr_error *err)
{
	dial->next_url = 0;
	return dial_next_address(dial, err) && omr_dial_advance(dial, err);
}

static enum omr_dial_state state_after(enum omr_dial_state state, unsigned event)
{
	switch (event) {
	case ZMQ_EVENT_CONNECTED:
		return OMR_SHAKING_HANDS;
	case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
		return OMR_OPEN;
	case ZMQ_EVENT_CLOSED:
		return state == OMR_DIALLING ? OMR_REFUSED : state;
	case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
		return OMR_TURNED_AWAY;
	case ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL:
	case ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL:
		return OMR_BROKEN_OFF;
	case ZMQ_EVENT_DISCONNECTED:
		return state == OMR_OPEN ? OMR_DROPPED : OMR_BROKEN_OFF;
	default:
		return state;
	}
}

static void take_events(struct omr_dial *dial)
{
	unsigned event;
	int value;

	while (dial->state <= OMR_OPEN && (event = omr_wire_next_event(dial->monitor, &value))) {
		if (event == ZMQ_EVENT_CONNECTED)
			dial->descriptor = value;
		if (state_after(dial->state, event) != dial->state)
			enter(dial, state_after(dial->state, event));
	}
}

bool omr_dial_advance(struct omr_dial *dial, struct omr_error *err)
{
	for (;;) {
		bool last = dial->next_url == dial->urls->count;

		take_events(dial);
		if (dial->state == OMR_SHAKING_HANDS && omr_now() - dial->since > HANDSHAKE_TIME)
			enter(dial, OMR_MUTE);
		if (dial->state == OMR_DIALLING &&
		    omr_now() - dial->since >
			    (last ? TIME_FOR_LAST_ADDRESS : TIME_FOR_EACH_ADDRESS))
			enter(dial, OMR_UNANSWERED);
		if (last || (dial->state != OMR_REFUSED && dial->state != OMR_UNANSWERED))
			return true;
		if (!dial_next_address(dial, err))
			return false;
	}
}

uint64_t omr_dial_silence(const struct omr_dial *dial)
{
	struct tcp_info info;
	socklen_t size = sizeof(info);

	if (getsockopt(dial->descriptor, IPPROTO_TCP, TCP_INFO, &info, &size))
		return UINT64_MAX;
	return info.tcpi_last_data_recv * OMR_MILLISECOND;
}
