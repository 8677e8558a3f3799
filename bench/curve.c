/*
 * What ZeroMQ with CURVE can do alone, between a DEALER and a ROUTER over TCP on loopback.
 *
 *     curve serve                           prints KEY@127.0.0.1:PORT, and serves until killed
 *     curve ping ADDRESS COUNT              prints the seconds that a round trip takes
 *     curve stream ADDRESS BYTES MESSAGE    prints the seconds that BYTES take, up and down
 *
 * As a baseline it is given every advantage: it sends from one buffer, which stays in the CPU's
 * cache and is not copied, and does not look at what it receives.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <zmq.h>

#include "bench/operand.h"
#include "core/util/array.h"
#include "core/util/clock.h"

enum {
	KEY_LENGTH = 40,
	MAX_MESSAGE = 4 << 20,
	QUEUED_MESSAGES = 64,
};

/* Asks for bytes in return. Any message of another size is filler, which the server drops. */
struct request {
	uint64_t bytes, message_size;
};

struct peer {
	void *socket;
	char route[256];
	size_t route_size; /* 0 on the client */
};

static size_t checked(int result)
{
	if (result < 0)
		errx(1, "libzmq: %s", zmq_strerror(errno));
	return (size_t)result;
}

static void set(void *socket, int option, int value)
{
	checked(zmq_setsockopt(socket, option, &value, sizeof(value)));
}

static void set_key(void *socket, int option, const char *key)
{
	char text[KEY_LENGTH + 1];

	snprintf(text, sizeof(text), "%s", key);
	checked(zmq_setsockopt(socket, option, text, sizeof(text)));
}

static void *open_socket(int type, char public_key[KEY_LENGTH + 1])
{
	void *socket = zmq_socket(zmq_ctx_new(), type);
	char secret_key[KEY_LENGTH + 1];

	checked(socket ? zmq_curve_keypair(public_key, secret_key) : -1);
	set_key(socket, ZMQ_CURVE_SECRETKEY, secret_key);
	set(socket, ZMQ_SNDHWM, QUEUED_MESSAGES);
	set(socket, ZMQ_RCVHWM, QUEUED_MESSAGES);
	return socket;
}

static void send_filler(const struct peer *peer, struct request filler)
{
	static char zeros[MAX_MESSAGE];

	for (size_t size; filler.bytes; filler.bytes -= size) {
		size = omr_min(filler.bytes, omr_min(filler.message_size, sizeof(zeros)));
		if (size == sizeof(struct request))
			size--;
		if (peer->route_size)
			checked(zmq_send(peer->socket, peer->route, peer->route_size, ZMQ_SNDMORE));
		checked(zmq_send_const(peer->socket, zeros, size, 0));
	}
}

static _Noreturn void serve(void)
{
	char key[KEY_LENGTH + 1], url[64];
	struct peer client = {.socket = open_socket(ZMQ_ROUTER, key)};
	struct request request;

	set(client.socket, ZMQ_CURVE_SERVER, 1);
	set(client.socket, ZMQ_ROUTER_MANDATORY, 1); /* or a full queue would drop messages */
	checked(zmq_bind(client.socket, "tcp://127.0.0.1:*"));
	checked(zmq_getsockopt(client.socket, ZMQ_LAST_ENDPOINT, url, &(size_t){sizeof(url)}));
	printf("%s@%s\n", key, url + strlen("tcp://"));
	fflush(stdout);
	for (;;) {
		client.route_size =
			checked(zmq_recv(client.socket, client.route, sizeof(client.route), 0));
		if (checked(zmq_recv(client.socket, &request, sizeof(request), 0)) ==
		    sizeof(request))
			send_filler(&client, request);
	}
}

static void fetch(const struct peer *server, struct request request)
{
	checked(zmq_send(server->socket, &request, sizeof(request), 0));
	while (request.bytes)
		request.bytes -= checked(zmq_recv(server->socket, &(char){0}, 1, 0));
}

static void round_trip(const struct peer *server)
{
	fetch(server, (struct request){sizeof(int), sizeof(int)});
}

/* Returns once the handshake is over, so that no measurement includes it. */
static struct peer connect_to(const char *address)
{
	char key[KEY_LENGTH + 1], url[64];
	struct peer server = {.socket = open_socket(ZMQ_DEALER, key)};

	if (strlen(address) <= KEY_LENGTH || address[KEY_LENGTH] != '@')
		errx(2, "'%s' is not what `curve serve` printed", address);
	set_key(server.socket, ZMQ_CURVE_PUBLICKEY, key);
	set_key(server.socket, ZMQ_CURVE_SERVERKEY, address);
	snprintf(url, sizeof(url), "tcp://%s", address + KEY_LENGTH + 1);
	checked(zmq_connect(server.socket, url));
	round_trip(&server);
	return server;
}

static double seconds_since(uint64_t start)
{
	return (double)(omr_now() - start) / OMR_SECOND;
}

static void ping(const char *address, uint64_t count)
{
	struct peer server = connect_to(address);
	uint64_t start = omr_now();

	for (uint64_t i = 0; i < count; i++)
		round_trip(&server);
	printf("each %g\n", seconds_since(start) / (double)count);
}

static void stream(const char *address, struct request filler)
{
	struct peer server = connect_to(address);
	uint64_t start = omr_now();

	send_filler(&server, filler);
	round_trip(&server);
	printf("up %g\n", seconds_since(start));

	start = omr_now();
	fetch(&server, filler);
	printf("down %g\n", seconds_since(start));
}

int main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "serve") == 0)
		serve();
	else if (argc == 4 && strcmp(argv[1], "ping") == 0)
		ping(argv[2], number_operand(argv[3], 1, UINT32_MAX));
	else if (argc == 5 && strcmp(argv[1], "stream") == 0)
		stream(argv[2], (struct request){number_operand(argv[3], 1, INT64_MAX),
						 number_operand(argv[4], 1, MAX_MESSAGE)});
	else
		errx(2, "usage: curve serve | ping ADDRESS COUNT | stream ADDRESS BYTES MESSAGE");
	return 0;
}
