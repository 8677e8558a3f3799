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

bool omr_replay_buffer_add(struct omr_replay_buffer *journal, const Omr__Packet *packet,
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
	entry->number = (journal->last ? journal->last->number : journal->forgotten) + 1;
	*(journal->last ? &journal->last->next : &journal->first) = entry;
	journal->last = entry;
	if (!journal->unsent)
		journal->unsent = entry;
	journal->memory += memory_of(entry);
	return true;
}

enum omr_send_status omr_replay_buffer_send(struct omr_replay_buffer *journal,
					    const struct omr_zmq_socket *wire, uint64_t *bytes)
{
	for (struct omr_replay_entry *entry; (entry = journal->unsent);) {
		enum omr_send_status departure = omr_zmq_send_message(wire, &entry->message);

		if (departure != OMR_SEND_OK)
			return departure;
		*bytes += omr_zmq_message_size(&entry->message);
		journal->sent = omr_max(journal->sent, entry->number);
		journal->unsent = entry->next;
	}
	return OMR_SEND_OK;
}

static void drop_first(struct omr_replay_buffer *journal)
{
	struct omr_replay_entry *entry = journal->first;

	journal->first = entry->next;
	if (journal->last == entry)
		journal->last = NULL;
	if (journal->unsent == entry)
		journal->unsent = entry->next;
	journal->forgotten++;
	journal->memory -= memory_of(entry);
	omr_zmq_message_free(&entry->message);
	free(entry);
}

bool omr_replay_buffer_acknowledge(struct omr_replay_buffer *journal, uint64_t received,
				   struct omr_error *err)
{
	if (received > journal->sent)
		return omr_fail(err, OMR_ERR_INVALID,
				"the peer reports %" PRIu64 " packets, and %" PRIu64 " were sent",
				received, journal->sent);
	while (journal->first && journal->forgotten < received)
		drop_first(journal);
	return true;
}

bool omr_replay_buffer_rewind(struct omr_replay_buffer *journal, uint64_t received,
			      struct omr_error *err)
{
	if (received < journal->forgotten)
		return omr_fail(err, OMR_ERR_INVALID,
				"the peer asks again for packets that it had reported");
	if (!omr_replay_buffer_acknowledge(journal, received, err))
		return false;
	journal->unsent = journal->first;
	return true;
}

void omr_replay_buffer_free(struct omr_replay_buffer *journal)
{
	while (journal->first)
		drop_first(journal);
}
