#include "client/cluster/mux.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/util/clock.h"

#define PING_INTERVAL (2 * OMR_SECOND)
#define LEAST_PATIENCE (10 * OMR_SECOND)
#define MOST_PATIENCE (60 * OMR_SECOND)

enum {
	MOMENT_MILLISECONDS = 250,
	MAX_PAYLOAD = 64 << 10,
	OUTBOX_LIMIT = 256 << 10, /* small, since every connection waits behind it */
	BACKLOG_LIMIT = 8 << 20,  /* for a socket that is slower than the trunk */
};

/* The order of the polled descriptors. The connections' follow, and then the caller's. */
enum {
	IN,
	OUT,
	FIXED
};

struct header {
	uint32_t kind, connection, size;
};

struct omr_mux_connection {
	uint32_t number;
	int socket;
	struct omr_buffer backlog;
	bool closing; /* once the backlog is written */
};

static void never_block(int descriptor)
{
	fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK);
}

static void send_frame(struct omr_mux *trunk, enum omr_mux_kind kind, uint32_t connection,
		       const void *payload, size_t size)
{
	struct header header = {kind, connection, (uint32_t)size};

	trunk->up = trunk->up && omr_buffer_append(&trunk->outbox, &header, sizeof(header)) &&
		    omr_buffer_append(&trunk->outbox, payload, size);
}

void omr_mux_send(struct omr_mux *trunk, enum omr_mux_kind kind, uint32_t connection,
		  const char *text)
{
	send_frame(trunk, kind, connection, text, strlen(text) + 1);
}

void omr_mux_open(struct omr_mux *trunk, int in, int out, uint64_t resume_for)
{
	*trunk = (struct omr_mux){.up = true, .in = in, .out = out, .heard_at = omr_now()};
	trunk->patience = omr_max(LEAST_PATIENCE, omr_min(resume_for / 4, MOST_PATIENCE));
	never_block(in);
	never_block(out);
}

static void drop(struct omr_mux *trunk, size_t index)
{
	struct omr_mux_connection *connection = &trunk->connections.at[index];

	close(connection->socket);
	omr_buffer_free(&connection->backlog);
	*connection = trunk->connections.at[--trunk->connections.count];
}

void omr_mux_close(struct omr_mux *trunk)
{
	if (trunk->in >= 0) {
		close(trunk->in);
		close(trunk->out);
	}
	while (trunk->connections.count)
		drop(trunk, 0);
	free(trunk->connections.at);
	free(trunk->polled.at);
	omr_buffer_free(&trunk->inbox);
	omr_buffer_free(&trunk->outbox);
	*trunk = OMR_MUX_CLOSED;
}

void omr_mux_add_connection(struct omr_mux *trunk, uint32_t connection, int socket)
{
	struct omr_mux_connection carried = {.number = connection, .socket = socket};
	struct omr_error ignored;

	if (socket >= 0 && omr_array_push(&trunk->connections, carried, &ignored)) {
		never_block(socket);
		setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
		return;
	}
	if (socket >= 0)
		close(socket);
	send_frame(trunk, OMR_MUX_CLOSE, connection, NULL, 0);
}

static struct pollfd interest(int descriptor, bool to_read, bool to_write)
{
	short events = (short)((to_read ? POLLIN : 0) | (to_write ? POLLOUT : 0));

	return (struct pollfd){.fd = events ? descriptor : -1, .events = events};
}

static void list_interests(struct omr_mux *trunk, struct pollfd *polled)
{
	size_t waiting = omr_buffer_size(&trunk->outbox), backlog = 0;

	for (size_t i = 0; i < trunk->connections.count; i++) {
		const struct omr_mux_connection *connection = &trunk->connections.at[i];
		size_t size = omr_buffer_size(&connection->backlog);

		polled[FIXED + i] = interest(connection->socket, waiting < OUTBOX_LIMIT,
					     size || connection->closing);
		backlog = omr_max(backlog, size);
	}
	polled[IN] = interest(trunk->in, trunk->up && backlog < BACKLOG_LIMIT, false);
	polled[OUT] = interest(trunk->out, false, trunk->up && waiting);
	if (backlog >= BACKLOG_LIMIT)
		trunk->heard_at = omr_now(); /* we are not listening */
}

/* False when the connection is over. */
static bool serve(struct omr_mux *trunk, struct omr_mux_connection *connection, bool may_read)
{
	char bytes[MAX_PAYLOAD];
	ssize_t got;

	/* A socket that takes no more may still hold its peer's last words. */
	if (!omr_buffer_write(&connection->backlog, connection->socket))
		omr_buffer_free(&connection->backlog);
	if (connection->closing && omr_buffer_size(&connection->backlog) == 0)
		return false;
	if (!may_read)
		return true;
	got = read(connection->socket, bytes, sizeof(bytes));
	if (got < 0 && errno == EAGAIN)
		return true;
	if (got > 0)
		send_frame(trunk, OMR_MUX_DATA, connection->number, bytes, (size_t)got);
	else
		send_frame(trunk, OMR_MUX_CLOSE, connection->number, NULL, 0);
	return got > 0;
}

void omr_mux_wait(struct omr_mux *trunk, struct pollfd *others, size_t count)
{
	size_t own = FIXED + trunk->connections.count;
	struct omr_error ignored;
	struct pollfd *polled;

	if (!omr_array_reserve(&trunk->polled, own + count, &ignored)) {
		trunk->up = false;
		return;
	}
	polled = trunk->polled.at;
	list_interests(trunk, polled);
	for (size_t i = 0; i < count; i++)
		polled[own + i] = (struct pollfd){.fd = others[i].fd, .events = POLLIN};
	poll(polled, own + count, MOMENT_MILLISECONDS);
	for (size_t i = 0; i < count; i++)
		others[i].revents = polled[own + i].revents;

	for (size_t i = trunk->connections.count; i--;)
		if (polled[FIXED + i].revents &&
		    !serve(trunk, &trunk->connections.at[i], polled[FIXED + i].events & POLLIN))
			drop(trunk, i);
	/* Likewise, a trunk that takes no more is broken only once it has been read to its end. */
	if (trunk->up && !omr_buffer_write(&trunk->outbox, trunk->out))
		omr_buffer_free(&trunk->outbox);
	if (polled[IN].revents) {
		trunk->up = trunk->up && omr_buffer_read(&trunk->inbox, trunk->in);
		trunk->heard_at = omr_now();
	}
}

static void deliver(struct omr_mux *trunk, const struct header *header, const char *payload)
{
	for (size_t i = 0; i < trunk->connections.count; i++) {
		struct omr_mux_connection *connection = &trunk->connections.at[i];

		if (connection->number != header->connection)
			continue;
		connection->closing = header->kind == OMR_MUX_CLOSE;
		trunk->up &= omr_buffer_append(&connection->backlog, payload, header->size);
	}
}

static void keep_time(struct omr_mux *trunk)
{
	uint64_t now = omr_now();

	if (now >= trunk->pinged_at + PING_INTERVAL) {
		send_frame(trunk, OMR_MUX_PING, 0, NULL, 0);
		trunk->pinged_at = now;
	}
	if (now >= trunk->heard_at + trunk->patience)
		trunk->up = false;
}

bool omr_mux_receive(struct omr_mux *trunk, struct omr_mux_message *message)
{
	struct header header;

	while (omr_buffer_size(&trunk->inbox) >= sizeof(header)) {
		char *payload = omr_buffer_front(&trunk->inbox) + sizeof(header);

		memcpy(&header, omr_buffer_front(&trunk->inbox), sizeof(header));
		/* Something that a start-up file left running may have written to the same pipe. */
		if (header.kind > OMR_MUX_STOPPED || header.size > MAX_PAYLOAD) {
			trunk->up = false;
			break;
		}
		if (omr_buffer_size(&trunk->inbox) < sizeof(header) + header.size)
			break;
		trunk->inbox.taken += sizeof(header) + header.size;
		if (header.kind == OMR_MUX_DATA || header.kind == OMR_MUX_CLOSE) {
			deliver(trunk, &header, payload);
		} else if (header.size && !payload[header.size - 1]) {
			*message =
				(struct omr_mux_message){header.kind, header.connection, payload};
			return true;
		}
	}
	keep_time(trunk);
	return false;
}
