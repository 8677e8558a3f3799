#include "client/cluster/mux.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/util/clock.h"

#define PING_INTERVAL (2 * OMR_SECOND)
#define MIN_TIMEOUT (10 * OMR_SECOND)
#define MAX_TIMEOUT (60 * OMR_SECOND)

enum {
	POLL_MILLISECONDS = 250,
	BACKLOG_LIMIT = 8 << 20, /* for a socket that is slower than ssh */
};

/* Indexes of the polled descriptors. The connections follow, and then the caller's descriptors. */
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
	bool closing; /* close once the backlog is written */
};

static void set_nonblocking(int descriptor)
{
	fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK);
}

static void send_frame(struct omr_mux *mux, enum omr_mux_kind kind, uint32_t connection,
		       const void *payload, size_t size)
{
	struct header header = {kind, connection, (uint32_t)size};

	mux->up = mux->up && omr_buffer_append(&mux->outbox, &header, sizeof(header)) &&
		  omr_buffer_append(&mux->outbox, payload, size);
}

void omr_mux_send(struct omr_mux *mux, enum omr_mux_kind kind, uint32_t connection,
		  const char *text)
{
	send_frame(mux, kind, connection, text, strlen(text) + 1);
}

void omr_mux_send_bytes(struct omr_mux *mux, enum omr_mux_kind kind, uint64_t position,
			const void *bytes, size_t size)
{
	struct header header = {kind, 0, (uint32_t)(sizeof(position) + size + 1)};

	mux->up = mux->up && omr_buffer_append(&mux->outbox, &header, sizeof(header)) &&
		  omr_buffer_append(&mux->outbox, &position, sizeof(position)) &&
		  omr_buffer_append(&mux->outbox, bytes, size) &&
		  omr_buffer_append(&mux->outbox, "", 1);
}

void omr_mux_open(struct omr_mux *mux, int in, int out, uint64_t resume_for)
{
	*mux = (struct omr_mux){.up = true, .in = in, .out = out, .received_at = omr_now()};
	mux->timeout = omr_max(MIN_TIMEOUT, omr_min(resume_for / 4, MAX_TIMEOUT));
	set_nonblocking(in);
	set_nonblocking(out);
}

static void remove_connection(struct omr_mux *mux, size_t index)
{
	struct omr_mux_connection *connection = &mux->connections.at[index];

	close(connection->socket);
	omr_buffer_free(&connection->backlog);
	*connection = mux->connections.at[--mux->connections.count];
}

void omr_mux_close(struct omr_mux *mux)
{
	if (mux->in >= 0) {
		close(mux->in);
		close(mux->out);
	}
	while (mux->connections.count)
		remove_connection(mux, 0);
	free(mux->connections.at);
	free(mux->polled.at);
	omr_buffer_free(&mux->inbox);
	omr_buffer_free(&mux->outbox);
	*mux = OMR_MUX_CLOSED;
}

void omr_mux_add_connection(struct omr_mux *mux, uint32_t connection, int socket)
{
	struct omr_mux_connection added = {.number = connection, .socket = socket};

	if (socket >= 0 && omr_array_push(&mux->connections, added, NULL)) {
		set_nonblocking(socket);
		setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
		return;
	}
	omr_close(&socket);
	send_frame(mux, OMR_MUX_CLOSE, connection, NULL, 0);
}

static struct pollfd interest(int descriptor, bool to_read, bool to_write)
{
	short events = (short)((to_read ? POLLIN : 0) | (to_write ? POLLOUT : 0));

	return (struct pollfd){.fd = events ? descriptor : -1, .events = events};
}

static void list_interests(struct omr_mux *mux, struct pollfd *polled)
{
	size_t waiting = omr_buffer_size(&mux->outbox), backlog = 0;

	for (size_t i = 0; i < mux->connections.count; i++) {
		const struct omr_mux_connection *connection = &mux->connections.at[i];
		size_t size = omr_buffer_size(&connection->backlog);

		polled[FIXED + i] = interest(connection->socket, waiting < OMR_MUX_OUTBOX_LIMIT,
					     size || connection->closing);
		backlog = omr_max(backlog, size);
	}
	polled[IN] = interest(mux->in, mux->up && backlog < BACKLOG_LIMIT, false);
	polled[OUT] = interest(mux->out, false, mux->up && waiting);
	if (backlog >= BACKLOG_LIMIT)
		mux->received_at = omr_now(); /* reading is paused, so silence means nothing */
}

/* Moves one connection's bytes. Returns false when the connection has ended. */
static bool service_connection(struct omr_mux *mux, struct omr_mux_connection *connection,
			       bool may_read)
{
	char bytes[OMR_MUX_MAX_PAYLOAD];
	ssize_t got;

	/* A socket that cannot be written may still hold bytes to read. */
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
		send_frame(mux, OMR_MUX_DATA, connection->number, bytes, (size_t)got);
	else
		send_frame(mux, OMR_MUX_CLOSE, connection->number, NULL, 0);
	return got > 0;
}

void omr_mux_wait(struct omr_mux *mux, struct pollfd *others, size_t count)
{
	size_t own = FIXED + mux->connections.count;
	struct pollfd *polled;

	if (!omr_array_reserve(&mux->polled, own + count, NULL)) {
		mux->up = false;
		return;
	}
	polled = mux->polled.at;
	list_interests(mux, polled);
	for (size_t i = 0; i < count; i++)
		polled[own + i] = (struct pollfd){
			.fd = others[i].fd,
			.events = (short)(others[i].events ? others[i].events : POLLIN)};
	poll(polled, own + count, POLL_MILLISECONDS);
	for (size_t i = 0; i < count; i++)
		others[i].revents = polled[own + i].revents;

	for (size_t i = mux->connections.count; i--;)
		if (polled[FIXED + i].revents &&
		    !service_connection(mux, &mux->connections.at[i],
					polled[FIXED + i].events & POLLIN))
			remove_connection(mux, i);
	/* A failed write does not break the multiplexer: input may remain to be read. */
	if (mux->up && !omr_buffer_write(&mux->outbox, mux->out))
		omr_buffer_free(&mux->outbox);
	if (polled[IN].revents) {
		mux->up = mux->up && omr_buffer_read(&mux->inbox, mux->in);
		mux->received_at = omr_now();
	}
}

static void deliver(struct omr_mux *mux, const struct header *header, const char *payload)
{
	for (size_t i = 0; i < mux->connections.count; i++) {
		struct omr_mux_connection *connection = &mux->connections.at[i];

		if (connection->number != header->connection)
			continue;
		connection->closing = header->kind == OMR_MUX_CLOSE;
		mux->up &= omr_buffer_append(&connection->backlog, payload, header->size);
	}
}

static void check_liveness(struct omr_mux *mux)
{
	uint64_t now = omr_now();

	if (now >= mux->pinged_at + PING_INTERVAL) {
		send_frame(mux, OMR_MUX_PING, 0, NULL, 0);
		mux->pinged_at = now;
	}
	if (now >= mux->received_at + mux->timeout)
		mux->up = false;
}

bool omr_mux_receive(struct omr_mux *mux, struct omr_mux_message *message)
{
	struct header header;

	while (omr_buffer_size(&mux->inbox) >= sizeof(header)) {
		char *payload = omr_buffer_front(&mux->inbox) + sizeof(header);

		memcpy(&header, omr_buffer_front(&mux->inbox), sizeof(header));
		/* A process left by a shell start-up file may have written to this pipe. */
		if (header.kind > OMR_MUX_STOPPED || header.size > OMR_MUX_MAX_PAYLOAD) {
			mux->up = false;
			break;
		}
		if (omr_buffer_size(&mux->inbox) < sizeof(header) + header.size)
			break;
		mux->inbox.taken += sizeof(header) + header.size;
		if (header.kind == OMR_MUX_DATA || header.kind == OMR_MUX_CLOSE) {
			deliver(mux, &header, payload);
		} else if (header.size && !payload[header.size - 1]) {
			*message = (struct omr_mux_message){header.kind, header.connection, payload,
							    header.size - 1};
			return true;
		}
	}
	check_liveness(mux);
	return false;
}
