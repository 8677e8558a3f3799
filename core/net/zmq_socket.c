#include "core/net/zmq_socket.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>

#include "core/util/array.h"
#include "proto/constants.h"

/* A draft option, which released builds of libzmq accept all the same. */
#ifndef ZMQ_ZAP_ENFORCE_DOMAIN
#define ZMQ_ZAP_ENFORCE_DOMAIN 93
#endif

enum {
	NEVER = 1 << 29, /* milliseconds */
	CURVE_OVERHEAD = 33,
};

void *omr_zmq_context(struct omr_error *err)
{
	void *context;

	/* By default malloc would return each message's pages to Linux, and fault in new ones. */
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
			err, OMR_ERR_SYSTEM,
			"libzmq refuses option %d (%s); it must be 4.3 or later, with CURVE",
			option, zmq_strerror(errno));
	return true;
}

bool omr_zmq_set(void *socket, int option, int value, struct omr_error *err)
{
	return set_bytes(socket, option, &value, sizeof(value), err);
}

static bool set_key(void *socket, int option, const struct omr_key *key, struct omr_error *err)
{
	return set_bytes(socket, option, key->bytes, sizeof(key->bytes), err);
}

/* ZeroMQ's own heartbeats stay off: they cut slow links, and can abort the process. */
static bool open_socket(void *context, int type, const struct omr_key_pair *keys, void **socket,
			struct omr_error *err)
{
	static const int options[][2] = {
		{ZMQ_LINGER, 0},
		{ZMQ_SNDHWM, OMR_ZMQ_QUEUE},
		{ZMQ_RCVHWM, OMR_ZMQ_QUEUE},
		{ZMQ_TCP_KEEPALIVE, 1},
		{ZMQ_TCP_KEEPALIVE_IDLE, 30},
		{ZMQ_TCP_KEEPALIVE_INTVL, 10},
		{ZMQ_TCP_KEEPALIVE_CNT, 6},
	};
	const int64_t largest = OMR_MAX_PACKET;

	if (!(*socket = zmq_socket(context, type)))
		return omr_fail_errno(err, "cannot make a ZeroMQ socket");
	for (size_t i = 0; i < OMR_LENGTH(options); i++)
		if (!omr_zmq_set(*socket, options[i][0], options[i][1], err))
			return false;
	return set_bytes(*socket, ZMQ_MAXMSGSIZE, &largest, sizeof(largest), err) &&
	       set_key(*socket, ZMQ_CURVE_SECRETKEY, &keys->secret_key, err);
}

bool omr_zmq_open_server(void *context, const struct omr_key_pair *keys, void **socket,
			 struct omr_error *err)
{
	static const char domain[] = "omp-remote";

	/* Unless the domain is enforced, a missing authenticator admits every key. */
	return open_socket(context, ZMQ_ROUTER, keys, socket, err) &&
	       omr_zmq_set(*socket, ZMQ_CURVE_SERVER, 1, err) &&
	       set_bytes(*socket, ZMQ_ZAP_DOMAIN, domain, strlen(domain), err) &&
	       omr_zmq_set(*socket, ZMQ_ZAP_ENFORCE_DOMAIN, 1, err) &&
	       omr_zmq_set(*socket, ZMQ_ROUTER_MANDATORY, 1, err);
}

bool omr_zmq_open_client(void *context, const struct omr_key_pair *keys,
			 const struct omr_key *server, void **socket, struct omr_error *err)
{
	/*
	 * A silent reconnection would leave a gap in the stream. Turning it off outright would
	 * discard what arrived just before the connection ended, which is often the reason why.
	 */
	return open_socket(context, ZMQ_DEALER, keys, socket, err) &&
	       set_key(*socket, ZMQ_CURVE_PUBLICKEY, &keys->public_key, err) &&
	       set_key(*socket, ZMQ_CURVE_SERVERKEY, server, err) &&
	       omr_zmq_set(*socket, ZMQ_RECONNECT_IVL, NEVER, err);
}

static int get(void *socket, int option)
{
	int value = 0;
	size_t size = sizeof(value);

	zmq_getsockopt(socket, option, &value, &size);
	return value;
}

int omr_zmq_descriptor(void *socket)
{
	return get(socket, ZMQ_FD);
}

bool omr_zmq_has_input(void *socket)
{
	return get(socket, ZMQ_EVENTS) & ZMQ_POLLIN;
}

bool omr_zmq_open_monitor(void *context, void *socket, int events, void **monitor,
			  struct omr_error *err)
{
	static unsigned made;
	char address[64];

	snprintf(address, sizeof(address), "inproc://monitor-%u", made++);
	/* The monitor's queue is unbounded, because libzmq's thread would block on a full one. */
	if (!(*monitor = zmq_socket(context, ZMQ_PAIR)) ||
	    !omr_zmq_set(*monitor, ZMQ_RCVHWM, 0, err) ||
	    zmq_socket_monitor(socket, address, events) || zmq_connect(*monitor, address))
		return omr_fail_errno(err, "cannot watch a ZeroMQ socket");
	return true;
}

unsigned omr_zmq_next_event(void *monitor, int *value)
{
	struct __attribute__((packed)) {
		uint16_t number;
		int32_t value;
	} event;

	if (zmq_recv(monitor, &event, sizeof(event), ZMQ_DONTWAIT) < 0)
		return 0;
	zmq_recv(monitor, NULL, 0, 0); /* the address */
	*value = event.value;
	return event.number;
}

void omr_zmq_close(void *socket, void *monitor)
{
	if (socket) {
		/* Stop monitoring, or libzmq's thread could block on an unread monitor. */
		zmq_socket_monitor(socket, NULL, 0);
		zmq_close(socket);
	}
	if (monitor)
		zmq_close(monitor);
}

/* A large payload goes as a part of its own, which the receiver need not copy out of the packet. */
bool omr_zmq_message_pack(struct omr_zmq_message *message, const Omr__Packet *packet,
			  struct omr_error *err)
{
	ProtobufCBinaryData payload = {0};
	Omr__Packet head = *packet;
	Omr__Chunk chunk;

	if (head.body_case == OMR__PACKET__BODY_CHUNK && head.chunk->payload.len >= OMR_MIN_BLOCK) {
		chunk = *head.chunk;
		payload = chunk.payload;
		chunk.payload.len = 0;
		head.chunk = &chunk;
	}
	if (zmq_msg_init_size(&message->head, omr__packet__get_packed_size(&head)))
		return omr_fail_memory(err);
	if (zmq_msg_init_size(&message->payload, payload.len)) {
		zmq_msg_close(&message->head);
		return omr_fail_memory(err);
	}
	omr__packet__pack(&head, zmq_msg_data(&message->head));
	if (payload.len)
		memcpy(zmq_msg_data(&message->payload), payload.data, payload.len);
	return true;
}

size_t omr_zmq_message_size(const struct omr_zmq_message *message)
{
	return zmq_msg_size(&message->head) + zmq_msg_size(&message->payload);
}

void omr_zmq_message_free(struct omr_zmq_message *message)
{
	zmq_msg_close(&message->head);
	zmq_msg_close(&message->payload);
}

/* Sends one part of a message, and keeps the part. zmq_msg_copy() shares the bytes. */
static bool send_part(void *socket, zmq_msg_t *part, int flags)
{
	zmq_msg_t copy;

	zmq_msg_init(&copy);
	zmq_msg_copy(&copy, part);
	if (zmq_msg_send(&copy, socket, flags | ZMQ_DONTWAIT) >= 0)
		return true;
	zmq_msg_close(&copy);
	return false;
}

/* libzmq reports a full queue only at a message's first part; a later failure is a disconnect. */
enum omr_send_status omr_zmq_send_message(const struct omr_zmq_socket *zmq,
					  struct omr_zmq_message *message)
{
	bool has_payload = zmq_msg_size(&message->payload);

	if (zmq->route_size &&
	    zmq_send(zmq->socket, zmq->route, zmq->route_size, ZMQ_SNDMORE | ZMQ_DONTWAIT) < 0)
		return errno == EAGAIN ? OMR_SEND_AGAIN : OMR_SEND_DISCONNECTED;
	if (!send_part(zmq->socket, &message->head, has_payload ? ZMQ_SNDMORE : 0))
		return errno == EAGAIN && !zmq->route_size ? OMR_SEND_AGAIN : OMR_SEND_DISCONNECTED;
	return !has_payload || send_part(zmq->socket, &message->payload, 0) ? OMR_SEND_OK
									    : OMR_SEND_DISCONNECTED;
}

enum omr_send_status omr_zmq_send(const struct omr_zmq_socket *zmq, const Omr__Packet *packet)
{
	enum omr_send_status status;
	struct omr_zmq_message message;

	if (!omr_zmq_message_pack(&message, packet, NULL))
		return OMR_SEND_AGAIN;
	status = omr_zmq_send_message(zmq, &message);
	omr_zmq_message_free(&message);
	return status;
}

void omr_zmq_send_goodbye(const struct omr_zmq_socket *zmq, const char *reason, bool incompatible)
{
	Omr__Goodbye goodbye = OMR__GOODBYE__INIT;

	goodbye.reason = (char *)reason;
	goodbye.incompatible = incompatible;
	omr_zmq_send(zmq, &OMR_PACKET(GOODBYE, .goodbye = &goodbye));
}

static bool receive_part(void *socket, zmq_msg_t *part, struct omr_received *received)
{
	size_t encrypted;

	if (zmq_msg_recv(part, socket, ZMQ_DONTWAIT) < 0)
		return false;
	encrypted = zmq_msg_size(part) + CURVE_OVERHEAD;
	received->size += zmq_msg_size(part);
	received->size_on_wire += encrypted + 1 + (encrypted > UINT8_MAX ? sizeof(uint64_t) : 1);
	return true;
}

static bool attach_payload(void *socket, struct omr_received *received, struct omr_error *err)
{
	static zmq_msg_t payload;
	static bool initialised;
	Omr__Packet *packet = received->packet;
	bool alone;

	if (!initialised)
		initialised = zmq_msg_init(&payload) == 0;
	alone = receive_part(socket, &payload, received) && !zmq_msg_more(&payload);
	while (zmq_msg_more(&payload) && receive_part(socket, &payload, received))
		continue;
	if (!alone || !packet || packet->body_case != OMR__PACKET__BODY_CHUNK ||
	    packet->chunk->payload.len)
		return omr_fail(err, OMR_ERR_INVALID, "a message has a part too many");
	packet->chunk->payload =
		(ProtobufCBinaryData){zmq_msg_size(&payload), zmq_msg_data(&payload)};
	return true;
}

enum omr_recv_status omr_zmq_receive(struct omr_zmq_socket *zmq, bool on_server,
				     struct omr_arena *arena, struct omr_received *received,
				     struct omr_error *err)
{
	zmq_msg_t head;
	bool whole;

	if (on_server) {
		int size = zmq_recv(zmq->socket, zmq->route, sizeof(zmq->route), ZMQ_DONTWAIT);

		if (size < 0)
			return OMR_RECV_AGAIN;
		zmq->route_size = omr_min((size_t)size, sizeof(zmq->route));
	}
	received->size = received->size_on_wire = 0;
	zmq_msg_init(&head);
	if (!receive_part(zmq->socket, &head, received))
		return OMR_RECV_AGAIN;
	if (on_server) {
		const char *key = zmq_msg_gets(&head, "User-Id");

		snprintf(received->sender.text, sizeof(received->sender.text), "%s",
			 key ? key : "");
		received->descriptor = zmq_msg_get(&head, ZMQ_SRCFD);
	}
	received->packet = omr_arena_unpack(arena, &omr__packet__descriptor, zmq_msg_data(&head),
					    zmq_msg_size(&head), err);
	whole = !zmq_msg_more(&head) || attach_payload(zmq->socket, received, err);
	zmq_msg_close(&head);
	return whole && received->packet ? OMR_RECV_OK : OMR_RECV_MALFORMED;
}
