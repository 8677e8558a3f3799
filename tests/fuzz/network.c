#include "tests/fuzz/network.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "client/link/connect.h"
#include "core/util/clock.h"
#include "server/broker/listener.h"

#undef omr_arena_init
__typeof__(fake_omr_arena_init) omr_arena_init;

enum {
	ARENA_HOME = 20 << 10,
	QUEUE_LIMIT = 12, /* parts; small, so that senders are often held up */
	FIRST_DIAL = FUZZ_OTHER_KEY + 1,
};

struct part {
	int connection; /* is also its route and its descriptor */
	bool more;
	size_t size;
	void *bytes;
};

struct queue {
	OMR_ARRAY(struct part) parts;
	size_t taken;
};

/* Each stands for the socket that receives from it. */
static struct queue up, down;
static struct part latest; /* to have been received */
static int addressee;	   /* of the server's message */

static struct omr_connect_attempt *dialled;
static int connection, closed;
static uint64_t heard_at;

uint64_t fuzz_now;

int fake_clock_gettime(clockid_t clock, struct timespec *time)
{
	(void)clock;
	*time = omr_timespec(fuzz_now);
	return 0;
}

/* A large one is slow to make under ASan, and would never have to borrow. */
bool fake_omr_arena_init(struct omr_arena *arena, size_t home_size, struct omr_error *err)
{
	return omr_arena_init(arena, omr_min(home_size, ARENA_HOME), err);
}

static size_t length_of(const struct queue *queue)
{
	return queue->parts.count - queue->taken;
}

static void clear(struct queue *queue)
{
	while (length_of(queue))
		free(queue->parts.at[queue->taken++].bytes);
	queue->parts.count = queue->taken = 0;
}

/* Without `bytes`, they are zeros. */
static void put(struct queue *queue, int from, const void *bytes, size_t size, bool more)
{
	struct part part = {from, more, size, calloc(1, size + 1)};
	struct omr_error err;

	CHECK(part.bytes && omr_array_push(&queue->parts, part, &err));
	if (bytes)
		memcpy(part.bytes, bytes, size);
}

void *fuzz_network_reset(void)
{
	clear(&up);
	clear(&down);
	fuzz_now = OMR_SECOND;
	dialled = NULL;
	connection = FIRST_DIAL - 1;
	closed = -1;
	return &up;
}

void fuzz_network_forge(enum fuzz_sender sender, struct fuzz_input packet, size_t payload)
{
	struct queue *queue = sender == FUZZ_SERVER ? &down : &up;
	int from = sender == FUZZ_LINK ? connection : (int)sender;

	put(queue, from, packet.bytes, packet.size, payload);
	if (payload)
		put(queue, from, NULL, payload, false);
}

void fuzz_network_cut(bool quietly)
{
	if (!dialled)
		return;
	dialled->state = OMR_CONNECT_DROPPED;
	dialled = NULL;
	clear(&down);
	if (quietly)
		return;
	clear(&up);
	closed = connection;
}

static int fail_with(int cause)
{
	errno = cause;
	return -1;
}

/* Only a route is sent and received in this way. */
int fake_zmq_send(void *socket, const void *route, size_t size, int flags)
{
	CHECK(socket == &up && size == sizeof(addressee) && (flags & ZMQ_SNDMORE));
	memcpy(&addressee, route, size);
	if (addressee >= FIRST_DIAL && addressee < connection - 1)
		return fail_with(EHOSTUNREACH);
	return addressee == connection && length_of(&down) >= QUEUE_LIMIT ? fail_with(EAGAIN)
									  : (int)size;
}

int fake_zmq_recv(void *socket, void *route, size_t size, int flags)
{
	CHECK(socket == &up && size >= sizeof(int) && (flags & ZMQ_DONTWAIT));
	if (!length_of(&up))
		return fail_with(EAGAIN);
	memcpy(route, &up.parts.at[up.taken].connection, sizeof(int));
	return sizeof(int);
}

int fake_zmq_msg_send(zmq_msg_t *message, void *socket, int flags)
{
	bool from_link = socket == &down;

	if (from_link && length_of(&up) >= QUEUE_LIMIT && !up.parts.at[up.parts.count - 1].more)
		return fail_with(EAGAIN);
	if (dialled && (from_link || addressee == connection))
		put(from_link ? &up : &down, connection, zmq_msg_data(message),
		    zmq_msg_size(message), flags & ZMQ_SNDMORE);
	return zmq_msg_close(message);
}

int fake_zmq_msg_recv(zmq_msg_t *message, void *socket, int flags)
{
	struct queue *queue = socket;

	CHECK(flags & ZMQ_DONTWAIT);
	if (!length_of(queue))
		return fail_with(EAGAIN);
	latest = queue->parts.at[queue->taken++];
	zmq_msg_close(message);
	CHECK(zmq_msg_init_size(message, latest.size) == 0);
	memcpy(zmq_msg_data(message), latest.bytes, latest.size);
	free(latest.bytes);
	if (queue == &down)
		heard_at = fuzz_now;
	return (int)latest.size;
}

int fake_zmq_msg_more(const zmq_msg_t *message)
{
	(void)message;
	return latest.more;
}

int fake_zmq_msg_get(const zmq_msg_t *message, int property)
{
	(void)message, (void)property;
	return latest.connection;
}

const char *fake_zmq_msg_gets(const zmq_msg_t *message, const char *property)
{
	(void)message, (void)property;
	return latest.connection == FUZZ_OTHER_KEY ? "other" : "own";
}

int fake_zmq_getsockopt(void *socket, int option, void *value, size_t *size)
{
	CHECK(option == ZMQ_EVENTS && *size == sizeof(int));
	*(int *)value = length_of(socket) ? ZMQ_POLLIN : 0;
	return 0;
}

bool fake_omr_endpoint_resolve(const struct omr_endpoint *endpoint, omr_url_list *urls,
			       struct omr_error *err)
{
	return omr_array_push(urls, omr_endpoint_text(endpoint), err);
}

bool omr_connect_start(struct omr_connect_attempt *dial, struct omr_error *err)
{
	(void)err;
	dial->state = OMR_CONNECT_OPEN;
	dial->socket = &down;
	dial->since = heard_at = fuzz_now;
	dialled = dial;
	connection++;
	return true;
}

bool omr_connect_advance(struct omr_connect_attempt *dial, struct omr_error *err)
{
	(void)dial, (void)err;
	return true;
}

uint64_t omr_connect_idle_time(const struct omr_connect_attempt *dial)
{
	(void)dial;
	return fuzz_now - heard_at;
}

uint64_t omr_connect_bytes_written(const struct omr_connect_attempt *dial)
{
	(void)dial;
	return 0;
}

bool omr_connect_is_refused_locally(const struct omr_connect_attempt *dial)
{
	return dial->state == OMR_CONNECT_REFUSED;
}

enum omr_listener_kind omr_connect_identify_listener(const struct omr_connect_attempt *dial)
{
	(void)dial;
	return OMR_LISTENER_ZEROMQ;
}

void omr_connect_close(struct omr_connect_attempt *dial, int linger_milliseconds)
{
	(void)linger_milliseconds;
	fuzz_network_cut(true);
	dial->state = OMR_CONNECT_CLOSED;
}

int omr_listener_next_closed(struct omr_listener *listener)
{
	int descriptor = closed;

	(void)listener;
	closed = -1;
	return descriptor;
}

bool omr_listener_has_received(struct omr_listener *listener, int descriptor)
{
	(void)listener, (void)descriptor;
	return false;
}

void omr_listener_count(struct omr_listener *listener, const struct omr_received *delivery,
			bool useful)
{
	(void)listener, (void)delivery, (void)useful;
}

bool omr_listener_claim_reply(struct omr_listener *listener, const struct omr_zmq_socket *zmq,
			      const struct omr_received *delivery)
{
	(void)listener, (void)zmq, (void)delivery;
	return true;
}
