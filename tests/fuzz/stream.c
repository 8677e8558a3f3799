/*
 * A link and a broker, with the input between them: it decides when each runs, what their ends
 * write and read, and when the connection breaks, and it forges packets to both.
 *
 * Unless a forgery bears the session's key, every byte must arrive, once and in order.
 */
#include <stdlib.h>
#include <string.h>

#include "client/link/server_session.h"
#include "tests/fuzz/network.h"
#include "tests/fuzz/node.h"
#include "tests/fuzz/relay.h"

/* A frame of a kind below this is a forged packet: two bits of sender, and two of second part. */
#define ACTIONS 0x10

/* Any other holds one of these in the low half of each byte, and its argument in the high half. */
enum action {
	LINK_RUNS,
	BROKER_RUNS,
	ALL_RUN,
	CACHE_ANSWERS,
	PROGRAM_WRITES,
	WORKER_WRITES,
	PROGRAM_READS,
	WORKER_READS,
	CUT,
	TIME_PASSES,
	WORKER_DIES,
	PROGRAM_ENDS,
};

enum {
	USUAL_TRAFFIC = 512 << 10,
	HEAVY_TRAFFIC = 9 << 20, /* more than both rings on the way hold, and slow */
	MOST_ROUNDS = 4000,
};

/* One direction of one device. */
struct flow {
	OMR_ARRAY(uint8_t) written;
	size_t read;
};

static struct {
	const struct omr_shm *shm;
	struct omr_server_session connection;
	struct omr_stream streams[FUZZ_DEVICES];
	struct flow up[FUZZ_DEVICES], down[FUZZ_DEVICES];
	size_t traffic, most_traffic;
	bool excused; /* from the promise */
} world;

const ProtobufCMessageDescriptor *fuzz_type_of(unsigned kind)
{
	return kind < ACTIONS ? &omr__packet__descriptor : NULL;
}

/* As the link's own loop does. */
static bool tend_link(struct omr_server_session *connection, struct omr_error *err)
{
	struct omr_shm shm = {world.shm->state, world.shm->channels, .count = 0};
	uint64_t timeout = OMR_SECOND;

	if (connection->state == OMR_SERVER_SESSION_CONNECTED && !connection->streams) {
		if (connection->welcome->n_devices > FUZZ_DEVICES)
			return omr_fail(err, OMR_ERR_UNSUPPORTED, "it has too many devices");
		omr_server_session_attach(connection, world.streams, shm.channels);
	}
	if (connection->streams && connection->state != OMR_SERVER_SESSION_LEAVING)
		shm.count = connection->welcome->n_devices;
	return omr_streams_service(&shm, world.streams, &timeout, err) &&
	       omr_server_session_service(connection, &timeout, err) &&
	       (!connection->hello_sent || connection->state == OMR_SERVER_SESSION_ENDED ||
		omr_server_session_receive(connection, err));
}

static void run_link(void)
{
	struct omr_error err;

	if (world.connection.state == OMR_SERVER_SESSION_ENDED ||
	    tend_link(&world.connection, &err))
		return;
	if (!world.excused)
		fuzz_fail("the session was lost", err.text);
	fuzz_refused(err.text);
	world.connection.state = OMR_SERVER_SESSION_ENDED;
}

static void write_frame(struct flow *flow, struct omr_channel *channel, enum omr_frame_kind kind,
			size_t size, int filling)
{
	size_t whole = OMR_FRAME_HEADER + size;
	struct omr_error err;
	uint8_t *room;

	if (omr_ring_writable(&channel->in, &room) < whole || world.traffic > world.most_traffic)
		return;
	fuzz_put_header(room, kind, size);
	memset(room + OMR_FRAME_HEADER, filling, size);
	if (kind == OMR_FRAME_BLOCK) {
		struct omr_hash hash =
			omr_hash_of(room + OMR_BLOCK_HEADER, whole - OMR_BLOCK_HEADER);

		memcpy(room + OMR_FRAME_HEADER, &hash, sizeof(hash));
	}
	CHECK(omr_array_reserve(&flow->written, whole, &err));
	memcpy(flow->written.at + flow->written.count, room, whole);
	flow->written.count += whole;
	world.traffic += whole;
	omr_ring_publish(&channel->in, whole);
}

static void write_some(struct flow *flow, struct omr_channel *channel, unsigned what)
{
	static const struct {
		enum omr_frame_kind kind;
		size_t size, count;
	} choices[] = {
		{OMR_FRAME_RECORD, 0, 1},
		{OMR_FRAME_RECORD, 20, 1},
		{OMR_FRAME_DATA, 600, 1},
		{OMR_FRAME_DATA, OMR_MIN_BLOCK, 1},
		{OMR_FRAME_BLOCK, sizeof(struct omr_hash) + OMR_MIN_BLOCK, 1},
		{OMR_FRAME_BLOCK, OMR_MAX_FRAME, 1},
		{OMR_FRAME_BLOCK, sizeof(struct omr_hash) + OMR_MIN_BLOCK, 20},
		{OMR_FRAME_DATA, OMR_MAX_FRAME, 24},
	};

	for (size_t i = 0; channel && i < choices[what].count; i++) {
		/* Some blocks come again. */
		size_t filling = choices[what].count + i + flow->written.count % 3;

		write_frame(flow, channel, choices[what].kind, choices[what].size, (int)filling);
	}
}

static void read_all(struct flow *flow, struct omr_channel *channel)
{
	const uint8_t *bytes;
	size_t size = channel ? omr_ring_readable(&channel->out, &bytes) : 0;

	if (size == 0)
		return;
	CHECK(world.excused || (size <= flow->written.count - flow->read &&
				memcmp(bytes, flow->written.at + flow->read, size) == 0));
	flow->read += size;
	omr_ring_consume(&channel->out, size);
}

/* The workers here count their bytes as their progress, which must never overtake those. */
static void read_as_program(size_t device)
{
	struct omr_channel *channel = &world.shm->channels[device];

	read_all(&world.down[device], channel);
	CHECK(world.excused || channel->state->finished <= world.down[device].read);
}

static void write_as_worker(size_t device, unsigned what)
{
	struct omr_channel *channel = fuzz_node_channel(device);

	write_some(&world.down[device], channel, what);
	if (channel)
		channel->state->finished = world.down[device].written.count;
}

static void run_all(void)
{
	run_link();
	for (int i = 0; i < 4; i++)
		fuzz_node_turn();
	fuzz_node_answer(false);
}

static void act(enum action action, unsigned argument)
{
	size_t device = argument % FUZZ_DEVICES;

	fuzz_now += 10 * OMR_MICROSECOND;
	/* A session cannot be resumed before it has begun. */
	world.excused |= (action == CUT || action == TIME_PASSES) && !world.connection.welcome;
	switch (action) {
	case LINK_RUNS:
		run_link();
		break;
	case BROKER_RUNS:
		fuzz_node_turn();
		break;
	case CACHE_ANSWERS:
		fuzz_node_answer(argument % 2);
		break;
	case PROGRAM_WRITES:
		write_some(&world.up[device], &world.shm->channels[device], argument / 2);
		break;
	case WORKER_WRITES:
		write_as_worker(device, argument / 2);
		break;
	case PROGRAM_READS:
		read_as_program(device);
		break;
	case WORKER_READS:
		read_all(&world.up[device], fuzz_node_channel(device));
		break;
	case CUT:
		fuzz_network_cut(argument % 2);
		break;
	case TIME_PASSES:
		fuzz_now += 10 * OMR_MILLISECOND << argument;
		world.excused |= fuzz_now > 300 * OMR_SECOND;
		break;
	case WORKER_DIES:
		fuzz_node_lose_worker(device);
		world.excused = true;
		break;
	case PROGRAM_ENDS:
		omr_server_session_leave(&world.connection);
		world.excused = true;
		break;
	default:
		run_all();
	}
}

static bool has_all_arrived(void)
{
	bool all = true;

	for (size_t i = 0; i < FUZZ_DEVICES; i++) {
		read_as_program(i);
		read_all(&world.up[i], fuzz_node_channel(i));
		all = all && world.up[i].read == world.up[i].written.count &&
		      world.down[i].read == world.down[i].written.count &&
		      world.shm->channels[i].state->finished == world.down[i].written.count;
	}
	return all;
}

static void follow(struct fuzz_input input)
{
	static const size_t second_parts[] = {0, OMR_MIN_BLOCK, 1, OMR_MAX_CHUNK};
	struct omr_frame frame;

	while (fuzz_take_frame(&input, &frame))
		if ((unsigned)frame.kind >= ACTIONS) {
			for (size_t i = 0; i < frame.size; i++)
				act(frame.bytes[i] % 16, frame.bytes[i] / 16);
		} else if (world.traffic <= world.most_traffic) {
			fuzz_network_forge(frame.kind % 4,
					   (struct fuzz_input){frame.bytes, frame.size},
					   second_parts[frame.kind / 4]);
			world.traffic += second_parts[frame.kind / 4];
			/* Once the session has its workers, another key cannot harm it. */
			world.excused |= frame.kind % 4 != FUZZ_OTHER_KEY ||
					 !fuzz_node_channel(0) || !fuzz_node_channel(1);
		}
	for (int round = 0; world.excused ? round < 4 : !has_all_arrived(); round++) {
		CHECK(round < MOST_ROUNDS);
		fuzz_now += 10 * OMR_MILLISECOND;
		run_all();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct omr_address address = {.endpoint = {"node", 1}};
	/* The first frame's kind has bits to spare. */
	unsigned spare = size >= OMR_FRAME_HEADER ? data[OMR_FRAME_HEADER - 1] % ACTIONS : 0;
	struct omr_client_context caller = {.cache_mode = spare % 3};
	struct omr_error err;

	memset(&world, 0, sizeof(world));
	world.shm = fuzz_fresh_pipe(FUZZ_DEVICES + FUZZ_WORKERS);
	fuzz_node_start(fuzz_network_reset(), world.shm->channels + FUZZ_DEVICES);
	world.most_traffic = spare == ACTIONS - 1 ? HEAVY_TRAFFIC : USUAL_TRAFFIC;
	CHECK(omr_server_session_open(&world.connection, &caller, &address, 1, &err));

	follow((struct fuzz_input){data, size});

	for (size_t i = 0; i < FUZZ_DEVICES; i++) {
		omr_stream_free(&world.streams[i]);
		free(world.up[i].written.at);
		free(world.down[i].written.at);
	}
	omr_server_session_close(&world.connection);
	fuzz_node_stop();
	return 0;
}
