/* A replay buffer keeps each packet until it is acknowledged, and can send the rest again. */
#include <string.h>

#include "core/net/replay_buffer.h"
#include "tests/unit/net/connection.h"

enum {
	QUEUE = 4
};

static struct omr_error err;
static struct connection connection;
static struct omr_replay_buffer buffer;

static int set_up(UNUSED void **state)
{
	buffer = (struct omr_replay_buffer){0};
	connection_open(&connection, QUEUE);
	return 0;
}

static int tear_down(UNUSED void **state)
{
	omr_replay_buffer_free(&buffer);
	connection_close(&connection);
	return buffer.memory != 0;
}

static void add(uint64_t first, uint64_t last)
{
	Omr__Chunk chunk = OMR__CHUNK__INIT;

	for (chunk.sequence = first; chunk.sequence <= last; chunk.sequence++)
		assert_true(
			omr_replay_buffer_add(&buffer, &OMR_PACKET(CHUNK, .chunk = &chunk), &err));
}

static enum omr_send_status send_unsent(void)
{
	uint64_t bytes = 0;

	omr_zmq_has_input(connection.ends[0].socket); /* so that libzmq learns of any new room */
	return omr_replay_buffer_send(&buffer, &connection.ends[0], &bytes);
}

static void assert_arrive(uint64_t first, uint64_t last)
{
	struct omr_received received;

	while (connection_receive(&connection, 1, &received))
		assert_int_equal(received.packet->chunk->sequence, first++);
	assert_int_equal(first, last + 1);
}

static void packets_are_sent_once_and_in_order(UNUSED void **state)
{
	add(1, 3);
	assert_int_equal(send_unsent(), OMR_SEND_OK);
	add(4, 5);
	assert_int_equal(send_unsent(), OMR_SEND_OK);
	assert_arrive(1, 5);
}

static void a_full_queue_delays_packets_and_loses_none(UNUSED void **state)
{
	uint64_t sent;

	add(1, 3 * (uint64_t)QUEUE);
	assert_int_equal(send_unsent(), OMR_SEND_AGAIN);
	sent = buffer.sent;
	assert_arrive(1, sent);
	assert_int_equal(send_unsent(), OMR_SEND_OK);
	assert_arrive(sent + 1, 3 * (uint64_t)QUEUE);
}

static void an_acknowledgement_frees_memory_and_a_stale_one_does_not(UNUSED void **state)
{
	uint64_t of_four;

	add(1, 4);
	of_four = buffer.memory;
	assert_int_equal(send_unsent(), OMR_SEND_OK);
	assert_true(omr_replay_buffer_acknowledge(&buffer, 3, &err));
	assert_true(omr_replay_buffer_acknowledge(&buffer, 2, &err));
	assert_int_equal(buffer.memory, of_four / 4);
}

static void a_new_connection_gets_what_the_peer_lacks(UNUSED void **state)
{
	add(1, 5);
	assert_int_equal(send_unsent(), OMR_SEND_OK);
	connection_close(&connection);
	add(6, 7);
	connection_open(&connection, QUEUE);
	assert_true(omr_replay_buffer_rewind(&buffer, 2, &err));
	assert_int_equal(send_unsent(), OMR_SEND_OK);
	assert_arrive(3, 7);
}

static void numbers_go_on_after_the_buffer_has_emptied(UNUSED void **state)
{
	add(1, 2);
	assert_int_equal(send_unsent(), OMR_SEND_OK);
	assert_true(omr_replay_buffer_acknowledge(&buffer, 2, &err));
	add(3, 3);
	assert_int_equal(send_unsent(), OMR_SEND_OK);
	assert_int_equal(buffer.sent, 3);
}

static void impossible_counts_are_refused(UNUSED void **state)
{
	add(1, 2);
	assert_int_equal(send_unsent(), OMR_SEND_OK);
	add(3, 3);
	assert_false(omr_replay_buffer_acknowledge(&buffer, 3, &err));
	assert_string_equal(err.text, "the peer reports 3 packets, and 2 were sent");
	assert_true(omr_replay_buffer_acknowledge(&buffer, 2, &err));
	assert_false(omr_replay_buffer_rewind(&buffer, 1, &err));
	assert_non_null(strstr(err.text, "asks again"));
}

#define CONNECTED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CONNECTED(packets_are_sent_once_and_in_order),
		CONNECTED(a_full_queue_delays_packets_and_loses_none),
		CONNECTED(an_acknowledgement_frees_memory_and_a_stale_one_does_not),
		CONNECTED(a_new_connection_gets_what_the_peer_lacks),
		CONNECTED(numbers_go_on_after_the_buffer_has_emptied),
		CONNECTED(impossible_counts_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
