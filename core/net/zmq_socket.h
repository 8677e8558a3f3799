/* Packets on a ZeroMQ socket. Nothing here blocks. */
#ifndef OMR_CORE_NET_ZMQ_SOCKET_H
#define OMR_CORE_NET_ZMQ_SOCKET_H

#include <zmq.h>

#include "core/config/keys.h"
#include "core/ipc/arena.h"
#include "proto/session.pb-c.h"

/* Where packets go: a client's socket, or one connection of a server's. */
struct omr_zmq_socket {
	void *socket;
	uint8_t route[255];
	size_t route_size; /* 0 on a client */
};

/* A packet in the form in which it is sent, as often as need be. It must not be moved. */
struct omr_zmq_message {
	zmq_msg_t head, payload;
};

enum omr_send_status {
	OMR_SEND_OK,
	OMR_SEND_AGAIN, /* the connection's queue is full */
	OMR_SEND_DISCONNECTED,
};

struct omr_received {
	Omr__Packet *packet;
	size_t size, size_on_wire; /* the second with ZeroMQ's framing and encryption */
	/* On a server: the key that the connection proved, and libzmq's descriptor for it. */
	struct omr_key_text sender;
	int descriptor;
};

enum omr_recv_status {
	OMR_RECV_AGAIN,
	OMR_RECV_OK,
	OMR_RECV_MALFORMED, /* with an error that describes it */
};

enum {
	OMR_ZMQ_QUEUE = 32 /* messages that libzmq holds, for each connection and direction */
};

/* A ZeroMQ context, in a process whose allocator is now set for streaming. NULL on failure. */
void *omr_zmq_context(struct omr_error *err);

/* Each makes a CURVE socket, not yet bound or connected, and gives NULL on failure. */
void *omr_zmq_server_socket(void *context, const struct omr_key_pair *keys, struct omr_error *err);
void *omr_zmq_client_socket(void *context, const struct omr_key_pair *keys,
			    const struct omr_key *server, struct omr_error *err);

bool omr_zmq_set(void *socket, int option, int value, struct omr_error *err);
/* For poll(). It is edge-triggered: sleep on it only if omr_zmq_has_input() just said no. */
int omr_zmq_descriptor(void *socket);
bool omr_zmq_has_input(void *socket);

/* Gives a socket for omr_zmq_next_event(), or NULL. */
void *omr_zmq_monitor(void *context, void *socket, int events, struct omr_error *err);
/* One of ZMQ_EVENT_*, with its value; 0 if there is none. */
unsigned omr_zmq_next_event(void *monitor, int *value);
/* Either may be NULL. */
void omr_zmq_close(void *socket, void *monitor);

bool omr_zmq_message_pack(struct omr_zmq_message *message, const Omr__Packet *packet,
			  struct omr_error *err);
size_t omr_zmq_message_size(const struct omr_zmq_message *message);
void omr_zmq_message_free(struct omr_zmq_message *message);

enum omr_send_status omr_zmq_send_message(const struct omr_zmq_socket *zmq,
					  struct omr_zmq_message *message);
/* For packets that are not numbered, and whose loss is made good in some other way. */
enum omr_send_status omr_zmq_send(const struct omr_zmq_socket *zmq, const Omr__Packet *packet);
void omr_zmq_send_goodbye(const struct omr_zmq_socket *zmq, const char *reason, bool incompatible);

/*
 * One thread of a process may receive. The packet lasts as long as the arena's message, and a
 * chunk's payload until the next call. On a server, `wire` gets the route.
 */
enum omr_recv_status omr_zmq_receive(struct omr_zmq_socket *zmq, bool on_server,
				     struct omr_arena *arena, struct omr_received *received,
				     struct omr_error *err);

#endif
