#include "core/net/replay_buffer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/util/array.h"

struct omr_replay_entry {
	struct omr_replay_entry *next;
	uint64_t number; /* from 1 */
	struct omr_zmq_message message;
};

static uint64_t memory_of(struct omr_replay_entry *entry)
{
	return sizeof(*entry) + omr_zmq_message_size(&entry->message);
}

bool omr_replay_buffer_add(struct omr_replay_buffer *buffer, const Omr__Packet *packet,
			   struct omr_error *err)
{
	struct omr_replay_entry *entry = malloc(sizeof(*entry));

	if (!entry)
		return omr_fail_memory(err);
	if (!omr_zmq_message_pack(&entry->message, packet, err)) {
		free(entry);
		return false;
	}
	entry->next = NULL;
	entry->number = (buffer->last ? buffer->last->number : buffer->acknowledged) + 1;
	*(buffer->last ? &buffer->last->next : &buffer->first) = entry;
	buffer->last = entry;
	if (!buffer->unsent)
		buffer->unsent = entry;
	buffer->memory += memory_of(entry);
	return true;
}

enum omr_send_status omr_replay_buffer_send(struct omr_replay_buffer *buffer,
					    const struct omr_zmq_socket *zmq, uint64_t *bytes)
{
	for (struct omr_replay_entry *entry; (entry = buffer->unsent);) {
		enum omr_send_status status = omr_zmq_send_message(zmq, &entry->message);

		if (status != OMR_SEND_OK)
			return status;
		*bytes += omr_zmq_message_size(&entry->message);
		buffer->sent = omr_max(buffer->sent, entry->number);
		buffer->unsent = entry->next;
	}
	return OMR_SEND_OK;
}

static void drop_first(struct omr_replay_buffer *buffer)
{
	struct omr_replay_entry *entry = buffer->first;

	buffer->first = entry->next;
	if (buffer->last == entry)
		buffer->last = NULL;
	if (buffer->unsent == entry)
		buffer->unsent = entry->next;
	buffer->acknowledged++;
	buffer->memory -= memory_of(entry);
	omr_zmq_message_free(&entry->message);
	free(entry);
}

bool omr_replay_buffer_acknowledge(struct omr_replay_buffer *buffer, uint64_t received,
				   struct omr_error *err)
{
	if (received > buffer->sent)
		return omr_fail(err, OMR_ERR_INVALID,
				"the peer reports %" PRIu64 " packets, and %" PRIu64 " were sent",
				received, buffer->sent);
	while (buffer->first && buffer->acknowledged < received)
		drop_first(buffer);
	return true;
}

bool omr_replay_buffer_rewind(struct omr_replay_buffer *buffer, uint64_t received,
			      struct omr_error *err)
{
	if (received < buffer->acknowledged)
		return omr_fail(err, OMR_ERR_INVALID,
				"the peer asks again for packets that it had reported");
	if (!omr_replay_buffer_acknowledge(buffer, received, err))
		return false;
	buffer->unsent = buffer->first;
	return true;
}

void omr_replay_buffer_free(struct omr_replay_buffer *buffer)
{
	while (buffer->first)
		drop_first(buffer);
}
