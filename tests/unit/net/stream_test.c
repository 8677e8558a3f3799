/* A client's stream and a server's deliver each other's bytes in order, within their windows. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "core/ipc/frame.h"
#include "core/net/stream.h"
#include "tests/unit/ipc/shm_pair.h"
#include "tests/unit/net/connection.h"

enum {
	QUEUE = 1000,
	TURNS = 50, /* more than any test's traffic takes to settle */
	BLOCK_FRAME = OMR_FRAME_HEADER + OMR_MAX_FRAME,
};

static struct omr_error err;
static struct connection connection;
static struct end {
	struct shm_pair shm;
	struct omr_transport transport;
	struct omr_stream stream;
} ends[2], *const client = &ends[OMR_STREAM_CLIENT], *const server = &ends[OMR_STREAM_SERVER];

static uint8_t frame[BLOCK_FRAME]; /* a block frame that does not compress */
static struct {
	uint64_t sought; /* the sequence of the last lookup */
	size_t kept;
} cache;

static bool find_block(UNUSED struct omr_stream *stream, uint64_t sequence, struct omr_hash hash,
		       UNUSED struct omr_error *failure)
{
	assert_memory_equal(&hash, frame + OMR_FRAME_HEADER, sizeof(hash));
	cache.sought = sequence;
	return true;
}

static void keep_block(UNUSED struct omr_stream *stream, UNUSED struct omr_hash hash,
		       const void *bytes, size_t size)
{
	assert_memory_equal(bytes, frame + OMR_BLOCK_HEADER, size);
	cache.kept += size;
}

static void connect_ends(void)
{
	connection_open(&connection, QUEUE);
	for (int i = 0; i < 2; i++) {
		ends[i].transport.zmq = connection.ends[i];
		assert_true(omr_transport_connect(&ends[i].transport, ends[!i].transport.received,
						  &err));
	}
}

static int set_up(UNUSED void **state)
{
	const uint32_t header = OMR_FRAME_BLOCK << OMR_FRAME_KIND_SHIFT | OMR_MAX_FRAME;
	const unsigned char seed[randombytes_SEEDBYTES] = {0};

	randombytes_buf_deterministic(frame, sizeof(frame), seed);
	memcpy(frame, &header, sizeof(header));
	cache.sought = cache.kept = 0;
	for (int i = 0; i < 2; i++) {
		ends[i] = (struct end){0};
		shm_pair_open(&ends[i].shm);
		omr_stream_init(&ends[i].stream, (enum omr_stream_role)i, 0,
				ends[i].shm.relay.channels, &ends[i].transport);
	}
	connect_ends();
	return 0;
}

static int tear_down(UNUSED void **state)
{
	for (int i = 0; i < 2; i++) {
		omr_stream_free(&ends[i].stream);
		omr_transport_free(&ends[i].transport);
		shm_pair_close(&ends[i].shm);
	}
	connection_close(&connection);
	return 0;
}

/* Makes one turn of a relay's loop. */
static void turn(struct end *end)
{
	struct omr_received received;
	uint64_t timeout = 0;

	while (connection_receive(&connection, end == server, &received)) {
		assert_true(omr_transport_receive(&end->transport, &received, &err));
		if (received.packet->body_case == OMR__PACKET__BODY_CHUNK)
			assert_true(omr_stream_handle_chunk(&end->stream, received.packet->chunk,
							    &err));
	}
	assert_true(omr_streams_service(&end->shm.relay, &end->stream, &timeout, &err));
	omr_transport_service(&end->transport, omr_now(), &timeout);
}

static void settle(void)
{
	for (int i = 0; i < TURNS; i++) {
		turn(client);
		turn(server);
	}
}

/* Writes as many of `count` frames as fit, and returns that number. */
static size_t write_frames(struct end *end, size_t count)
{
	struct omr_ring *ring = &end->shm.app.channels->out;
	size_t written = 0;

	for (uint8_t *room; written < count && omr_ring_writable(ring, &room) >= BLOCK_FRAME;
	     written++) {
		memcpy(room, frame, BLOCK_FRAME);
		omr_ring_publish(ring, BLOCK_FRAME);
	}
	return written;
}

/* Checks and consumes the whole frames that have arrived, and returns their number. */
static size_t read_frames(struct end *end)
{
	struct omr_ring *ring = &end->shm.app.channels->in;
	size_t count = 0;

	for (const uint8_t *bytes; omr_ring_readable(ring, &bytes) >= BLOCK_FRAME; count++) {
		assert_memory_equal(bytes, frame, BLOCK_FRAME);
		omr_ring_consume(ring, BLOCK_FRAME);
	}
	return count;
}

static void offer_a_block(void)
{
	static const struct omr_block_cache calls = {find_block, keep_block};

	client->transport.dedup = calloc(1, sizeof(*client->transport.dedup));
	client->transport.always_hash = true;
	server->transport.cache = &calls;
	write_frames(client, 1);
	settle();
	assert_int_equal(cache.sought, 1);
	assert_int_equal(read_frames(server), 0);
}

static void frames_arrive_in_both_directions(UNUSED void **state)
{
	write_frames(client, 20);
	write_frames(server, 3);
	settle();
	assert_int_equal(read_frames(server), 20);
	assert_int_equal(read_frames(client), 3);
}

static void a_receiver_that_does_not_read_stops_the_sender(UNUSED void **state)
{
	size_t most = (OMR_WINDOW + 2 * OMR_RING_SIZE) / BLOCK_FRAME, written = 0, read = 0;

	for (size_t more; written <= most && (more = write_frames(client, SIZE_MAX)); settle())
		written += more;
	assert_in_range(written, 2 * OMR_RING_SIZE / BLOCK_FRAME, most);
	for (size_t more; (more = read_frames(server)); settle())
		read += more;
	assert_int_equal(read, written);
}

static void a_broken_connection_loses_and_repeats_nothing(UNUSED void **state)
{
	write_frames(client, 2);
	settle();
	write_frames(client, 3);
	turn(client);
	connection_close(&connection);
	connect_ends();
	settle();
	assert_int_equal(read_frames(server), 5);
}

static void progress_and_the_close_follow_the_last_byte(UNUSED void **state)
{
	const struct omr_channel_state *seen = client->shm.app.channels->state;
	size_t written = write_frames(server, SIZE_MAX), read;

	settle();
	written += write_frames(server, 2); /* for which the client's ring has no room */
	server->shm.app.channels->state->finished = 7;
	omr_stream_close_remote(&server->stream, "it crashed", false);
	settle();
	assert_int_equal(seen->finished, 0);
	assert_false(seen->closed);

	read = read_frames(client);
	settle();
	assert_int_equal(read + read_frames(client), written);
	assert_int_equal(seen->finished, 7);
	assert_true(seen->closed);
	assert_string_equal(seen->link.close_reason, "it crashed");
}

static void a_cached_block_does_not_cross_the_network(UNUSED void **state)
{
	uint8_t *block = malloc(OMR_MAX_BLOCK);

	memcpy(block, frame + OMR_BLOCK_HEADER, OMR_MAX_BLOCK);
	offer_a_block();
	assert_true(omr_stream_finish_lookup(&server->stream, 1, block, OMR_MAX_BLOCK, &err));
	settle();
	assert_int_equal(read_frames(server), 1);
	assert_in_range(client->transport.traffic.sent, OMR_BLOCK_HEADER, 100);
}

static void a_missing_block_is_requested_and_then_cached(UNUSED void **state)
{
	offer_a_block();
	assert_true(omr_stream_finish_lookup(&server->stream, 1, NULL, 0, &err));
	settle();
	assert_int_equal(read_frames(server), 1);
	assert_int_equal(cache.kept, OMR_MAX_BLOCK);
}

#define assert_refused(message, ...)                                                  \
	do {                                                                          \
		Omr__Chunk chunk = {.closed = "", __VA_ARGS__};                       \
		assert_false(omr_stream_handle_chunk(&server->stream, &chunk, &err)); \
		assert_non_null(strstr(err.text, message));                           \
	} while (0)

static void chunks_that_break_the_protocol_are_refused(UNUSED void **state)
{
	assert_refused("chunk 2 came after chunk 0", .sequence = 2, .payload = {1, frame});
	assert_refused("more than its window", .sequence = 1,
		       .payload = {OMR_MAX_CHUNK + 1, frame});
	assert_refused("bytes that were not sent", .acknowledged = 1);
	assert_refused("not on offer", .requests = 1);
	assert_refused("not asked for", .fills = 1, .payload = {1, frame});
	assert_refused("offer that is out of place", .sequence = 1, .offered = OMR_MAX_BLOCK,
		       .payload = {OMR_BLOCK_HEADER, frame});
}

#define CONNECTED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CONNECTED(frames_arrive_in_both_directions),
		CONNECTED(a_receiver_that_does_not_read_stops_the_sender),
		CONNECTED(a_broken_connection_loses_and_repeats_nothing),
		CONNECTED(progress_and_the_close_follow_the_last_byte),
		CONNECTED(a_cached_block_does_not_cross_the_network),
		CONNECTED(a_missing_block_is_requested_and_then_cached),
		CONNECTED(chunks_that_break_the_protocol_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
