#include "client/on_node/messages.h"

#include <poll.h>
#include <string.h>

enum {
	MAX_SIZE = 1 << 20
};

struct message_header {
	uint32_t kind, size;
	uint64_t number;
};

void omr_message_queue(struct omr_messenger *messenger, enum omr_message_kind kind, uint64_t number,
		       const void *bytes, size_t size)
{
	struct message_header header = {kind, (uint32_t)size, number};

	if (!omr_buffer_append(&messenger->outbox, &header, sizeof(header)) ||
	    !omr_buffer_append(&messenger->outbox, bytes, size) ||
	    !omr_buffer_append(&messenger->outbox, "", 1))
		messenger->has_ended = true;
}

void omr_message_queue_text(struct omr_messenger *messenger, enum omr_message_kind kind,
			    uint64_t number, const char *text)
{
	omr_message_queue(messenger, kind, number, text, strlen(text));
}

bool omr_message_flush(struct omr_messenger *messenger)
{
	while (omr_buffer_size(&messenger->outbox)) {
		poll(&(struct pollfd){.fd = messenger->out, .events = POLLOUT}, 1, -1);
		if (!omr_buffer_write(&messenger->outbox, messenger->out)) {
			omr_buffer_free(&messenger->outbox);
			return false;
		}
	}
	return true;
}

void omr_message_read(struct omr_messenger *messenger)
{
	messenger->has_ended =
		messenger->has_ended || !omr_buffer_read(&messenger->inbox, messenger->in);
}

bool omr_message_take(struct omr_messenger *messenger, struct omr_message *message)
{
	size_t available = omr_buffer_size(&messenger->inbox);
	struct message_header header;
	const char *text;

	if (available < sizeof(header))
		return false;
	memcpy(&header, omr_buffer_front(&messenger->inbox), sizeof(header));
	text = omr_buffer_front(&messenger->inbox) + sizeof(header);
	available -= sizeof(header);
	if (header.kind > OMR_MESSAGE_FAILURE || header.size > MAX_SIZE ||
	    (available > header.size && text[header.size])) {
		messenger->has_ended = true;
		return false;
	}
	if (available <= header.size)
		return false;
	messenger->inbox.taken += sizeof(header) + header.size + 1;
	*message = (struct omr_message){header.kind, header.number, text, header.size};
	return true;
}

bool omr_message_receive(struct omr_messenger *messenger, struct omr_message *message,
			 struct omr_error *err)
{
	omr_message_flush(messenger);
	while (!omr_message_take(messenger, message)) {
		if (messenger->has_ended)
			return omr_fail(err, OMR_ERR_FAULT, "the connection to the node has ended");
		poll(&(struct pollfd){.fd = messenger->in, .events = POLLIN}, 1, -1);
		omr_message_read(messenger);
	}
	return message->kind != OMR_MESSAGE_FAILURE ||
	       omr_fail(err, OMR_ERR_FAULT, "on the node: %s", message->text);
}
