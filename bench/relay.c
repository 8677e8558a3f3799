/*
 * relay PORT ROUND_TRIP_MS MBIT_PER_S: a slow link to a port on loopback. A rate of 0 is no cap.
 *
 * It prints the port that it listens on. When standard input has ended and the last connection has
 * closed, it prints the bytes that it carried up (towards PORT) and down, and exits.
 *
 * Each direction is a wire that all connections share. Bytes wait for their turn on it, occupy it
 * for as long as the rate says, and arrive half a round trip later. Those times are computed, not
 * slept, so waking late costs no throughput. Nothing is lost, and TCP's slow start is not imitated.
 */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bench/operand.h"
#include "core/util/array.h"
#include "core/util/clock.h"

enum {
	UP,
	DOWN,
	DIRECTIONS
};

enum {
	MAX_CONNECTIONS = 32,
	MAX_PARCEL = 120 << 10, /* below the size at which malloc() turns to mmap() */
	SOCKET_BUFFER = 256 << 10,
	UNCAPPED_QUEUE = 32 << 20,
};

/* What one read gave. An empty one is the end of the stream. */
struct packet {
	STAILQ_ENTRY(packet) next;
	uint64_t due;
	size_t size, delivered;
	char bytes[];
};

struct wire {
	uint64_t busy_until;
	uint64_t carried;
};

/* One direction of one connection. */
struct flow {
	int from, to;
	struct wire *wire;
	uint64_t opens_at;
	STAILQ_HEAD(, packet) packets;
	size_t queued;
	bool ended; /* nothing more is read */
};

struct relay {
	uint16_t destination;
	uint64_t delay; /* one way, in nanoseconds */
	uint64_t rate;	/* in bytes a second */
	size_t packet_size, queue_size;
	int listener; /* -1 once standard input has ended */
	struct wire wires[DIRECTIONS];
	struct flow *connections[MAX_CONNECTIONS]; /* each has a flow per direction */
	size_t count;
};

static void *allocate(size_t size)
{
	void *memory = malloc(size);

	if (!memory)
		errx(1, "out of memory");
	return memory;
}

static bool has_room(const struct relay *relay, const struct flow *flow)
{
	return !flow->ended && flow->queued < relay->queue_size;
}

static void take_in(const struct relay *relay, struct flow *flow)
{
	struct wire *wire = flow->wire;

	while (has_room(relay, flow)) {
		struct packet *packet = allocate(sizeof(*packet) + relay->packet_size), *trimmed;
		ssize_t got = read(flow->from, packet->bytes, relay->packet_size);
		size_t size = got > 0 ? (size_t)got : 0;

		if (got < 0 && errno == EAGAIN) {
			free(packet);
			return;
		}
		if ((trimmed = realloc(packet, sizeof(*packet) + size)))
			packet = trimmed;
		wire->busy_until = omr_max(wire->busy_until, omr_now());
		if (relay->rate)
			wire->busy_until += size * OMR_SECOND / relay->rate;
		wire->carried += size;
		*packet = (struct packet){.due = wire->busy_until + relay->delay, .size = size};
		STAILQ_INSERT_TAIL(&flow->packets, packet, next);
		flow->queued += size;
		flow->ended = size == 0;
	}
}

static void deliver(struct flow *flow, uint64_t now)
{
	struct packet *packet;

	while ((packet = STAILQ_FIRST(&flow->packets)) && packet->due <= now) {
		size_t left = packet->size - packet->delivered;
		ssize_t sent =
			left ? send(flow->to, packet->bytes + packet->delivered, left, MSG_NOSIGNAL)
			     : shutdown(flow->to, SHUT_WR);

		if (sent < 0 && errno == EAGAIN)
			return;
		if (sent < 0)
			flow->ended = true; /* the receiver has gone, so the rest is dropped */
		else if ((packet->delivered += (size_t)sent) < packet->size)
			return;
		STAILQ_REMOVE_HEAD(&flow->packets, next);
		flow->queued -= packet->size;
		free(packet);
	}
}

static struct sockaddr_in loopback(uint16_t port)
{
	return (struct sockaddr_in){
		.sin_family = AF_INET,
		.sin_port = htons(port),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
}

/* A fixed buffer keeps the kernel from adding a queue of its own. Accepted sockets inherit both. */
static int open_socket(void)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) ||
	    setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){SOCKET_BUFFER}, sizeof(int)))
		err(1, "cannot make a socket");
	return fd;
}

static int start_listening(void)
{
	struct sockaddr_in address = loopback(0);
	int fd = open_socket();

	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) || listen(fd, MAX_CONNECTIONS) ||
	    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof(address)}))
		err(1, "cannot listen");
	printf("%u\n", ntohs(address.sin_port));
	fflush(stdout);
	return fd;
}

static void admit(struct relay *relay)
{
	struct sockaddr_in address = loopback(relay->destination);
	int client = accept4(relay->listener, NULL, NULL, SOCK_NONBLOCK), server;
	uint64_t now = omr_now();
	struct flow *flows;

	if (client < 0)
		err(1, "cannot accept a connection");
	server = open_socket();
	if (connect(server, (struct sockaddr *)&address, sizeof(address)) ||
	    fcntl(server, F_SETFL, O_NONBLOCK)) {
		warn("cannot reach port %u", relay->destination);
		close(server);
		close(client);
		return;
	}
	/* TCP's handshake: the client may speak after two legs, the server after three. */
	flows = allocate(DIRECTIONS * sizeof(*flows));
	flows[UP] = (struct flow){.from = client, .to = server, .opens_at = now + 2 * relay->delay};
	flows[DOWN] =
		(struct flow){.from = server, .to = client, .opens_at = now + 3 * relay->delay};
	for (int way = 0; way < DIRECTIONS; way++) {
		flows[way].wire = &relay->wires[way];
		STAILQ_INIT(&flows[way].packets);
	}
	relay->connections[relay->count++] = flows;
}

static bool is_over(const struct flow *flow)
{
	return flow->ended && STAILQ_EMPTY(&flow->packets);
}

static void close_finished(struct relay *relay)
{
	for (size_t i = relay->count; i-- > 0;) {
		struct flow *flows = relay->connections[i];

		if (!is_over(&flows[UP]) || !is_over(&flows[DOWN]))
			continue;
		close(flows[UP].from);
		close(flows[UP].to);
		relay->connections[i] = relay->connections[--relay->count];
		free(flows);
	}
}

struct watch {
	struct pollfd input, output;
};

static struct pollfd watch_if(bool wanted, int fd, short events)
{
	return (struct pollfd){.fd = wanted ? fd : -1, .events = events};
}

/* Says which sockets the flow waits for, and brings `wake` forward if it waits for a time. */
static struct watch watch_flow(const struct relay *relay, const struct flow *flow, uint64_t now,
			       uint64_t *wake)
{
	const struct packet *first = STAILQ_FIRST(&flow->packets);
	bool open = now >= flow->opens_at, due = first && first->due <= now;

	if (!open)
		*wake = omr_min(*wake, flow->opens_at);
	if (first && !due)
		*wake = omr_min(*wake, first->due);
	return (struct watch){watch_if(open && has_room(relay, flow), flow->from, POLLIN),
			      watch_if(due, flow->to, POLLOUT)};
}

static struct flow *flow_at(const struct relay *relay, size_t index)
{
	return &relay->connections[index / DIRECTIONS][index % DIRECTIONS];
}

static void take_turn(struct relay *relay)
{
	struct {
		struct pollfd control, listener;
		struct watch flows[MAX_CONNECTIONS * DIRECTIONS];
	} polled;
	uint64_t now = omr_now(), wake = now + 3600 * OMR_SECOND;
	size_t flows = relay->count * DIRECTIONS;
	struct timespec timeout;

	polled.control = watch_if(relay->listener >= 0, STDIN_FILENO, POLLIN);
	polled.listener = watch_if(relay->count < MAX_CONNECTIONS, relay->listener, POLLIN);
	for (size_t i = 0; i < flows; i++)
		polled.flows[i] = watch_flow(relay, flow_at(relay, i), now, &wake);
	timeout = omr_timespec(wake - now);
	if (ppoll((struct pollfd *)&polled, 2 + 2 * flows, &timeout, NULL) < 0 && errno != EINTR)
		err(1, "cannot wait");

	for (size_t i = 0; i < flows; i++) {
		if (polled.flows[i].input.revents)
			take_in(relay, flow_at(relay, i));
		deliver(flow_at(relay, i), omr_now());
	}
	close_finished(relay);
	if (polled.listener.revents) {
		admit(relay);
	} else if (polled.control.revents && read(STDIN_FILENO, &(char){0}, 1) <= 0) {
		close(relay->listener);
		relay->listener = -1;
	}
}

/* A packet lasts a millisecond at most, and the queue holds two bandwidth-delay products. */
static void size_queues(struct relay *relay)
{
	uint64_t product = relay->rate * (2 * relay->delay / OMR_MILLISECOND) / 1000;

	relay->packet_size = relay->rate ? omr_min(relay->rate / 1000, MAX_PARCEL) : MAX_PARCEL;
	relay->queue_size =
		relay->rate ? omr_max(2 * product, 16 * relay->packet_size) : UNCAPPED_QUEUE;
}

int main(int argc, char **argv)
{
	static struct relay relay;

	if (argc != 4)
		errx(2, "usage: relay PORT ROUND_TRIP_MS MBIT_PER_S");
	relay.destination = (uint16_t)number_operand(argv[1], 1, UINT16_MAX);
	relay.delay = number_operand(argv[2], 0, 10000) * OMR_MILLISECOND / 2;
	relay.rate = number_operand(argv[3], 0, 10000) * 1000000 / 8;
	size_queues(&relay);
	prctl(PR_SET_TIMERSLACK, 1);

	relay.listener = start_listening();
	while (relay.listener >= 0 || relay.count)
		take_turn(&relay);
	printf("%" PRIu64 " %" PRIu64 "\n", relay.wires[UP].carried, relay.wires[DOWN].carried);
	return 0;
}
