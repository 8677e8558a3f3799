#include "client/cluster/resumable.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

enum {
	WINDOW = 8 << 20,
	PIECE = 60 << 10,
	ACKNOWLEDGE_AFTER = WINDOW / 16,
};

void omr_resumable_restart(struct omr_resumable *resumable)
{
	resumable->sent = resumable->acknowledged;
	resumable->reported = 0;
}

static bool wants_input(const struct omr_resumable *resumable)
{
	return !resumable->input_ended && omr_buffer_size(&resumable->kept) < WINDOW;
}

static void read_input(struct omr_resumable *resumable)
{
	char bytes[PIECE];

	while (wants_input(resumable)) {
		ssize_t got = recv(resumable->socket, bytes, sizeof(bytes), MSG_DONTWAIT);

		if (got < 0 && errno == EAGAIN)
			return;
		resumable->input_ended =
			got <= 0 || !omr_buffer_append(&resumable->kept, bytes, (size_t)got);
	}
}

static void write_backlog(struct omr_resumable *resumable)
{
	size_t size = omr_buffer_size(&resumable->backlog);
	ssize_t written = size ? send(resumable->socket, omr_buffer_front(&resumable->backlog),
				      size, MSG_DONTWAIT | MSG_NOSIGNAL)
			       : 0;

	/* Bytes for a socket that has been closed are dropped, so that their sender never stalls.
	 */
	if (written < 0)
		written = errno == EAGAIN ? 0 : (ssize_t)size;
	resumable->backlog.taken += (size_t)written;
	resumable->delivered += (size_t)written;
	if (resumable->peer_ended && omr_buffer_size(&resumable->backlog) == 0)
		shutdown(resumable->socket, SHUT_WR);
}

static void send_kept(struct omr_resumable *resumable, struct omr_mux *mux)
{
	uint64_t end = resumable->acknowledged + omr_buffer_size(&resumable->kept);

	while (mux->up && omr_buffer_size(&mux->outbox) < OMR_MUX_OUTBOX_LIMIT &&
	       resumable->sent < end + resumable->input_ended) {
		size_t size = omr_min(end - resumable->sent, PIECE);

		omr_mux_send_bytes(mux, OMR_MUX_BYTES, resumable->sent,
				   size ? omr_buffer_front(&resumable->kept) +
						   (resumable->sent - resumable->acknowledged)
					: "",
				   size);
		resumable->sent += omr_max(size, 1);
	}
}

struct pollfd omr_resumable_service(struct omr_resumable *resumable, struct omr_mux *mux)
{
	short events;

	if (resumable->socket < 0)
		return (struct pollfd){.fd = -1};
	read_input(resumable);
	write_backlog(resumable);
	send_kept(resumable, mux);
	if (mux->up && resumable->delivered >= resumable->reported + ACKNOWLEDGE_AFTER) {
		omr_mux_send_bytes(mux, OMR_MUX_ACKNOWLEDGE, resumable->delivered, "", 0);
		resumable->reported = resumable->delivered;
	}
	events = (short)((wants_input(resumable) ? POLLIN : 0) |
			 (omr_buffer_size(&resumable->backlog) ? POLLOUT : 0));
	return (struct pollfd){.fd = events ? resumable->socket : -1, .events = events};
}

/* Adds the bytes that are new. Returns false if they leave a gap or overrun the window. */
static bool take_bytes(struct omr_resumable *resumable, uint64_t position, const char *bytes,
		       size_t size)
{
	uint64_t received = resumable->delivered + omr_buffer_size(&resumable->backlog);
	size_t known = omr_min(received - position, size);

	if (position > received || omr_buffer_size(&resumable->backlog) > 2 * (size_t)WINDOW)
		return false;
	resumable->peer_ended |= size == 0;
	return omr_buffer_append(&resumable->backlog, bytes + known, size - known);
}

static void take_acknowledgement(struct omr_resumable *resumable, uint64_t position)
{
	size_t done = omr_min(position - omr_min(position, resumable->acknowledged),
			      omr_buffer_size(&resumable->kept));

	resumable->kept.taken += done;
	resumable->acknowledged += done;
	resumable->sent = omr_max(resumable->sent, resumable->acknowledged);
}

void omr_resumable_receive(struct omr_resumable *resumable, struct omr_mux *mux,
			   const struct omr_mux_message *message)
{
	uint64_t position;

	if (message->size < sizeof(position))
		return;
	memcpy(&position, message->text, sizeof(position));
	if (message->kind == OMR_MUX_ACKNOWLEDGE)
		take_acknowledgement(resumable, position);
	if (message->kind == OMR_MUX_BYTES &&
	    !take_bytes(resumable, position, message->text + sizeof(position),
			message->size - sizeof(position)))
		mux->up = false;
}
