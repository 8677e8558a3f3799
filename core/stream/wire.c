#include "core/stream/wire.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <zmq.h>

#include "core/array.h"
#include "core/stream/protocol.h"

/* A draft option, which released builds of libzmq accept all the same. */
#ifndef ZMQ_ZAP_ENFORCE_DOMAIN
#define ZMQ_ZAP_ENFORCE_DOMAIN 93
#endif

enum {
	NEVER = 1 << 29 /* milliseconds */
};

void *omr_wire_context(struct omr_error *err)
{
	void *context;

	/* Or malloc would hand every message's pages back to the kernel, and fault in new ones. */
	mallopt(M_MMAP_THRESHOLD, 4 * OMR_MAX_PACKET);
	mallopt(M_TRIM_THRESHOLD, 2 * OMR_WINDOW);
	context = zmq_ctx_new();
	if (!context)
		omr_error_set_errno(err, "cannot start ZeroMQ");
	return context;
}

static bool set_bytes(void *socket, int option, const void *value, size_t size,
		      struct omr_error *err)
{
	if (zmq_setsockopt(socket, option, value, size))
		return omr_fail(
			err, OMR_SYSTEM,
			"libzmq refuses option %d (%s); it must be 4.3 or later, with CURVE",
			option, zmq_strerror(errno));
	return true;
}

bool omr_wire_set(void *socket, int option, int value, struct omr_error *err)
{
	return set_bytes(socket, option, &value, sizeof(value), err);
}

static bool set_key(void *socket, int option, const struct omr_key *key, struct omr_error *err)
{
	return set_bytes(socket, option, key->bytes, sizeof(key->bytes), err);
}

/* ZeroMQ's own heartbeats stay off: they cut slow links, and can abort the process. */
static void *open_socket(void *context, int type, const struct omr_key_pair *keys,
			 struct omr_error *err)
{
	static const int options[][2] = {
		{ZMQ_LINGER, 0},
		{ZMQ_SNDHWM, 0}, /* the windows bound the queue, in bytes */
		{ZMQ_RCVHWM, 64},
		{ZMQ_TCP_KEEPALIVE, 1},
		{ZMQ_TCP_KEEPALIVE_IDLE, 30},
		{ZMQ_TCP_KEEPALIVE_INTVL, 10},
		{ZMQ_TCP_KEEPALIVE_CNT, 6},
	};
	const int64_t largest = OMR_MAX_PACKET;
	void *socket = zmq_socket(context, type);
	bool ok;

	if (!socket) {
		omr_error_set_errno(err, "cannot make a ZeroMQ socket");
		return NULL;
	}
	ok = set_bytes(socket, ZMQ_MAXMSGSIZE, &largest, sizeof(largest), err) &&
	     set_key(socket, ZMQ_CURVE_SECRETKEY, &keys->secret_key, err);
	for (size_t i = 0; ok && i < OMR_LENGTH(options); i++)
		ok = omr_wire_set(socket, options[i][0], options[i][1], err);
	if (ok)
		return socket;
	zmq_close(socket);
	return NULL;
}

void *omr_wire_server_socket(void *context, const struct omr_key_pair *keys, struct omr_error *err)
{
	static const char domain[] = "omp-remote";
	void *socket = open_socket(context, ZMQ_ROUTER, keys, err);

	/* Unless the domain is enforced, a missing authenticator admits every key. */
	if (!socket || (omr_wire_set(socket, ZMQ_CURVE_SERVER, 1, err) &&
			set_bytes(socket, ZMQ_ZAP_DOMAIN, domain, strlen(domain), err) &&
			omr_wire_set(socket, ZMQ_ZAP_ENFORCE_DOMAIN, 1, err) &&
			omr_wire_set(socket, ZMQ_ROUTER_MANDATORY, 1, err)))
		return socket;
	zmq_close(socket);
	return NULL;
}

void *omr_wire_client_socket(void *context, const struct omr_key_pair *keys,
			     const struct omr_key *server, struct omr_error *err)
{
	void *socket = open_socket(context, ZMQ_DEALER, keys, err);

	/*
	 * A silent reconnection would leave a gap in the stream. Turning it off outright would
	 * discard what arrived just before the connection ended, which is often the reason why.
	 */
	if (!socket || (set_key(socket, ZMQ_CURVE_PUBLICKEY, &keys->public_key, err) &&
			set_key(socket, ZMQ_CURVE_SERVERKEY, server, err) &&
			omr_wire_set(socket, ZMQ_RECONNECT_IVL, NEVER, err)))
		return socket;
	zmq_close(socket);
	return NULL;
}

static int get(void *socket, int option)
{
	int value = 0;
	size_t size = sizeof(value);

	zmq_getsockopt(socket, option, &value, &size);
	return value;
}

int omr_wire_descriptor(void *socket)
{
	return get(socket, ZMQ_FD);
}

bool omr_wire_has_input(void *socket)
{
	return get(socket, ZMQ_EVENTS) & ZMQ_POLLIN;
}

/* A large payload goes as a part of its own, which the receiver need not copy out of the packet. */
bool omr_wire_send(const struct omr_wire *wire, const Omr__Packet *packet, struct omr_error *err)
{
	ProtobufCBinaryData payload = {0};
	Omr__Packet head = *packet;
	zmq_msg_t message;
	Omr__Chunk chunk;

	if (head.body_case == OMR__PACKET__BODY_CHUNK && head.chunk->payload.len >= OMR_MIN_BLOCK) {
		chunk = *head.chunk;
		payload = chunk.payload;
		chunk.payload.len = 0;
		head.chunk = &chunk;
	}
	if (zmq_msg_init_size(&message, omr__packet__get_packed_size(&head)))
		return omr_fail_memory(err);
	omr__packet__pack(&head, zmq_msg_data(&message));
	if ((wire->route_size && zmq_send(wire->socket, wire->route, wire->route_size,
					  ZMQ_SNDMORE | ZMQ_DONTWAIT) < 0) ||
	    zmq_msg_send(&message, wire->socket, ZMQ_DONTWAIT | (payload.len ? ZMQ_SNDMORE : 0)) <
		    0 ||
	    (payload.len && zmq_send(wire->socket, payload.data, payload.len, ZMQ_DONTWAIT) < 0)) {
		zmq_msg_close(&message);
		return omr_fail(err, OMR_SYSTEM, "the connection was lost");
	}
	return true;
}

bool omr_wire_send_ping(const struct omr_wire *wire, struct omr_error *err)
{
	Omr__Packet packet = OMR__PACKET__INIT;
	Omr__Ping ping = OMR__PING__INIT;

	packet.body_case = OMR__PACKET__BODY_PING;
	packet.ping = &ping;
	return omr_wire_send(wire, &packet, err);
}

void omr_wire_send_goodbye(const struct omr_wire *wire, const char *reason)
{
	Omr__Packet packet = OMR__PACKET__INIT;
	Omr__Goodbye goodbye = OMR__GOODBYE__INIT;
	struct omr_error ignored;

	goodbye.reason = (char *)reason;
	packet.body_case = OMR__PACKET__BODY_GOODBYE;
	packet.goodbye = &goodbye;
	omr_wire_send(wire, &packet, &ignored);
}

static bool attach_payload(Omr__Packet *packet, void *socket, struct omr_error *err)
{
	static zmq_msg_t payload;
	static bool initialised;
	bool alone;

	if (!initialised)
		initialised = zmq_msg_init(&payload) == 0;
	alone = zmq_msg_recv(&payload, socket, ZMQ_DONTWAIT) >= 0 && !zmq_msg_more(&payload);
	while (zmq_msg_more(&payload) && zmq_msg_recv(&payload, socket, ZMQ_DONTWAIT) >= 0)
		continue;
	if (!alone || !packet || packet->body_case != OMR__PACKET__BODY_CHUNK ||
	    packet->chunk->payload.len)
		return omr_fail(err, OMR_INVALID, "a message has a part too many");
	packet->chunk->payload =
		(ProtobufCBinaryData){zmq_msg_size(&payload), zmq_msg_data(&payload)};
	return true;
}

static Omr__Packet *decode(zmq_msg_t *message, void *socket, struct omr_arena *arena,
			   struct omr_error *err)
{
	Omr__Packet *packet = omr_arena_unpack(arena, &omr__packet__descriptor,
					       zmq_msg_data(message), zmq_msg_size(message), err);

	return !zmq_msg_more(message) || attach_payload(packet, socket, err) ? packet : NULL;
}

enum omr_arrival omr_wire_receive(struct omr_wire *wire, struct omr_arena *arena,
				  struct omr_key_text *sender, Omr__Packet **packet,
				  struct omr_error *err)
{
	zmq_msg_t message;

	if (sender) {
		int size = zmq_recv(wire->socket, wire->route, sizeof(wire->route), ZMQ_DONTWAIT);

		if (size < 0)
			return OMR_NOTHING;
		wire->route_size = omr_min((size_t)size, sizeof(wire->route));
	}
	zmq_msg_init(&message);
	if (zmq_msg_recv(&message, wire->socket, ZMQ_DONTWAIT) < 0)
		return OMR_NOTHING;
	if (sender) {
		const char *key = zmq_msg_gets(&message, "User-Id");

		snprintf(sender->text, sizeof(sender->text), "%s", key ? key : "");
	}
	*packet = decode(&message, wire->socket, arena, err);
	zmq_msg_close(&message);
	return *packet ? OMR_PACKET : OMR_GARBAGE;
}
