/* Frames and records arrive whole, or the receiver says what is wrong with them. */
#include <string.h>

#include "core/ipc/framer.h"
#include "proto/device.pb-c.h"
#include "tests/unit/ipc/shm_pair.h"

static struct omr_error err;
static struct shm_pair pair;
static struct omr_framer sender, receiver;
static char long_label[3 * OMR_MAX_FRAME];

/* Fails at once, since no other thread could meet the need. */
static bool refuse_to_wait(UNUSED struct omr_framer *framer, enum omr_framer_need need,
			   UNUSED uint32_t seen, struct omr_error *failure)
{
	return omr_fail(failure, OMR_ERR_SYSTEM, "waited for %s",
			need == OMR_FRAMER_NEED_ROOM ? "room" : "input");
}

static int open_framers(UNUSED void **state)
{
	memset(long_label, 'x', sizeof(long_label) - 1);
	sender.wait = receiver.wait = refuse_to_wait;
	return !omr_framer_open(&sender, &err) || !omr_framer_open(&receiver, &err);
}

static int open_channel(UNUSED void **state)
{
	shm_pair_open(&pair);
	sender.channel = pair.app.channels;
	receiver.channel = pair.relay.channels;
	receiver.record_limit = OMR_MAX_RECORD;
	return 0;
}

static int close_channel(UNUSED void **state)
{
	shm_pair_close(&pair);
	return 0;
}

static void send_request(char *label)
{
	Omr__Request request = OMR__REQUEST__INIT;

	request.n_new_labels = 1;
	request.new_labels = &label;
	assert_true(omr_framer_send_message(&sender, OMR_FRAME_RECORD, &request.base, &err));
}

static Omr__Request *receive_request(void)
{
	return omr_framer_receive_record(&receiver, &omr__request__descriptor, &err);
}

static void a_block_comes_with_its_hash(UNUSED void **state)
{
	struct omr_hash hash = omr_hash_of(long_label, OMR_MAX_BLOCK);
	struct omr_frame frame;

	assert_true(omr_framer_send_block(&sender, hash, long_label, OMR_MAX_BLOCK, &err));
	assert_true(omr_framer_next(&receiver, &frame, &err));
	assert_int_equal(frame.kind, OMR_FRAME_BLOCK);
	assert_int_equal(frame.size, OMR_MAX_FRAME);
	assert_memory_equal(frame.bytes, &hash, sizeof(hash));
	assert_memory_equal(frame.bytes + sizeof(hash), long_label, OMR_MAX_BLOCK);
	omr_framer_consume(&receiver, &frame);
	assert_false(omr_framer_peek(&receiver, &frame));
}

static void part_of_a_frame_is_not_shown(UNUSED void **state)
{
	struct omr_frame frame;

	assert_true(omr_framer_send_frame(&sender, OMR_FRAME_DATA, "bytes", 5, &err));
	for (uint64_t arrived = 0; arrived <= OMR_FRAME_HEADER + 5; arrived++) {
		sender.channel->out.state->written = arrived;
		assert_int_equal(omr_framer_peek(&receiver, &frame),
				 arrived == OMR_FRAME_HEADER + 5);
	}
}

static void a_long_record_is_split_and_joined(UNUSED void **state)
{
	struct omr_frame frame;

	send_request(long_label);
	send_request("short");
	assert_true(omr_framer_peek(&receiver, &frame));
	assert_int_equal(frame.kind, OMR_FRAME_RECORD_PART);
	assert_string_equal(receive_request()->new_labels[0], long_label);
	assert_string_equal(receive_request()->new_labels[0], "short");
}

static void a_record_over_the_limit_is_refused(UNUSED void **state)
{
	receiver.record_limit = sizeof(long_label) / 2;
	send_request(long_label);
	assert_null(receive_request());
	assert_int_equal(err.cause, OMR_ERR_UNSUPPORTED);
}

static void data_in_place_of_a_record_is_refused(UNUSED void **state)
{
	assert_true(omr_framer_send_frame(&sender, OMR_FRAME_DATA, "bytes", 5, &err));
	assert_null(receive_request());
	assert_non_null(strstr(err.text, "where a record was due"));
}

static void an_event_is_left_to_the_wait_function(UNUSED void **state)
{
	assert_true(omr_framer_send_frame(&sender, OMR_FRAME_EVENT, "", 0, &err));
	send_request("behind the event");
	assert_null(receive_request());
	assert_string_equal(err.text, "waited for input");
}

static void a_frame_that_does_not_fit_waits_and_writes_nothing(UNUSED void **state)
{
	size_t sent = 0;

	while (omr_framer_send_frame(&sender, OMR_FRAME_DATA, long_label, OMR_MAX_FRAME, &err))
		sent++;
	assert_string_equal(err.text, "waited for room");
	assert_int_equal(sent, OMR_RING_SIZE / (OMR_FRAME_HEADER + OMR_MAX_FRAME));
	assert_int_equal(omr_ring_readable(&receiver.channel->in, NULL),
			 sent * (OMR_FRAME_HEADER + OMR_MAX_FRAME));
}

#define ON_A_CHANNEL(test) cmocka_unit_test_setup_teardown(test, open_channel, close_channel)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_A_CHANNEL(a_block_comes_with_its_hash),
		ON_A_CHANNEL(part_of_a_frame_is_not_shown),
		ON_A_CHANNEL(a_long_record_is_split_and_joined),
		ON_A_CHANNEL(a_record_over_the_limit_is_refused),
		ON_A_CHANNEL(data_in_place_of_a_record_is_refused),
		ON_A_CHANNEL(an_event_is_left_to_the_wait_function),
		ON_A_CHANNEL(a_frame_that_does_not_fit_waits_and_writes_nothing),
	};

	return cmocka_run_group_tests(tests, open_framers, NULL);
}
