/* A ring passes bytes in order, and stays within its memory whatever its counters hold. */
#include <pthread.h>
#include <sched.h>
#include <string.h>

#include "tests/unit/ipc/shm_pair.h"

enum {
	STREAMED = 3 * OMR_RING_SIZE + 17,
	PERIOD = 251, /* a prime, so that the pattern differs on each pass round the ring */
};

static struct shm_pair pair;
static struct omr_ring *writer, *reader;

static int open_ring(UNUSED void **state)
{
	shm_pair_open(&pair);
	writer = &pair.app.channels->out;
	reader = &pair.relay.channels->in;
	return 0;
}

static int close_ring(UNUSED void **state)
{
	shm_pair_close(&pair);
	return 0;
}

static void write_text(const char *text)
{
	uint8_t *room;

	assert_true(omr_ring_writable(writer, &room) > strlen(text));
	memcpy(room, text, strlen(text) + 1);
	omr_ring_publish(writer, strlen(text) + 1);
}

static void assert_holds_text(const char *text)
{
	const uint8_t *bytes;

	assert_int_equal(omr_ring_readable(reader, &bytes), strlen(text) + 1);
	assert_string_equal((const char *)bytes, text);
}

static void bytes_show_on_one_side_only(UNUSED void **state)
{
	assert_int_equal(omr_ring_readable(reader, NULL), 0);
	write_text("request");
	assert_holds_text("request");
	assert_int_equal(omr_ring_readable(&pair.app.channels->in, NULL), 0);
}

static void a_full_ring_has_room_only_for_what_is_consumed(UNUSED void **state)
{
	omr_ring_publish(writer, OMR_RING_SIZE);
	assert_int_equal(omr_ring_writable(writer, NULL), 0);
	assert_int_equal(omr_ring_readable(reader, NULL), OMR_RING_SIZE);
	omr_ring_consume(reader, 5);
	assert_int_equal(omr_ring_writable(writer, NULL), 5);
}

static void bytes_across_the_end_are_contiguous(UNUSED void **state)
{
	omr_ring_publish(writer, OMR_RING_SIZE - 3);
	omr_ring_consume(reader, OMR_RING_SIZE - 3);
	write_text("wrapped");
	assert_holds_text("wrapped");
	omr_ring_consume(reader, 3);
	assert_holds_text("pped");
}

static void corrupt_counters_lead_nowhere_else(UNUSED void **state)
{
	static const uint64_t values[] = {0, 1, OMR_RING_SIZE + 1, INT64_MAX, UINT64_MAX};

	for (size_t i = 0; i < OMR_LENGTH(values) * OMR_LENGTH(values); i++) {
		const uint8_t *bytes;
		uint8_t *room;

		writer->state->written = values[i / OMR_LENGTH(values)];
		writer->state->read = values[i % OMR_LENGTH(values)];
		assert_in_range(omr_ring_readable(reader, &bytes), 0, OMR_RING_SIZE);
		assert_in_range(bytes - reader->bytes, 0, OMR_RING_SIZE - 1);
		assert_in_range(omr_ring_writable(writer, &room), 0, OMR_RING_SIZE);
		assert_in_range(room - writer->bytes, 0, OMR_RING_SIZE - 1);
	}
}

static void *write_pattern(UNUSED void *context)
{
	for (size_t done = 0; done < STREAMED; sched_yield()) {
		uint8_t *room;
		size_t size = omr_min(omr_ring_writable(writer, &room), STREAMED - done);

		for (size_t i = 0; i < size; i++)
			room[i] = (uint8_t)(done++ % PERIOD);
		omr_ring_publish(writer, size);
	}
	return NULL;
}

static void two_threads_lose_and_repeat_nothing(UNUSED void **state)
{
	size_t wrong = 0;
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, write_pattern, NULL), 0);
	for (size_t done = 0; done < STREAMED; sched_yield()) {
		const uint8_t *bytes;
		size_t size = omr_min(omr_ring_readable(reader, &bytes), 100003);

		for (size_t i = 0; i < size; i++)
			wrong += bytes[i] != done++ % PERIOD;
		omr_ring_consume(reader, size);
	}
	pthread_join(thread, NULL);
	assert_int_equal(wrong, 0);
	assert_int_equal(omr_ring_readable(reader, NULL), 0);
}

#define ON_A_RING(test) cmocka_unit_test_setup_teardown(test, open_ring, close_ring)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_A_RING(bytes_show_on_one_side_only),
		ON_A_RING(a_full_ring_has_room_only_for_what_is_consumed),
		ON_A_RING(bytes_across_the_end_are_contiguous),
		ON_A_RING(corrupt_counters_lead_nowhere_else),
		ON_A_RING(two_threads_lose_and_repeat_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
