/* Packets on a ZeroMQ socket. Nothing here blocks. */
#ifndef OMR_CORE_NET_ZMQ_SOCKET_H
#define OMR_CORE_NET_ZMQ_SOCKET_H

#include <zmq.h>

#include "core/config/keys.h"
#include "core/ipc/arena.h"
#include "proto/session.pb-c.h"

/* Where packets go: a client's socket, or one connection of a server's. */
struct omr_wire {
	void *socket;
	uint8_t route[255];
	size_t route_size; /* 0 on a client */
};

/* A packet in the form in which it is sent, as often as need be. It must not be moved. */
struct omr_message {
	zmq_msg_t head, payload;
};

enum omr_departure {
	OMR_SENT,
	OMR_HELD_UP, /* the connection's queue is full */
	OMR_CUT_OFF,
};

struct omr_delivery {
	Omr__Packet *packet;
	size_t size, size_on_wire; /* the second with ZeroMQ's framing and encryption */
	/* On a server: the key that the connection proved, and libzmq's descriptor for it. */
	struct omr_key_text sender;
	int descriptor;
};

enum omr_arrival {
	OMR_NOTHING,
	OMR_PACKET,
	OMR_GARBAGE, /* with an error that describes it */
};

enum {
	OMR_WIRE_QUEUE = 32 /* messages that libzmq holds, for each connection and direction */
};

/* A ZeroMQ context, in a process whose allocator is now set for streaming. NULL on failure. */
void *omr_wire_context(struct omr_error *err);

/* Each makes a CURVE socket, not yet bound or connected, and gives NULL on failure. */
void *omr_wire_server_socket(void *context, const struct omr_key_pair *keys, struct omr_error *err);
void *omr_wire_client_socket(void *context, const struct omr_key_pair *keys,
			     const struct omr_key *server, struct omr_error *err);

bool omr_wire_set(void *socket, int option, int value, struct omr_error *err);
/* For poll(). It is edge-triggered: sleep on it only if omr_wire_has_input() just said no. */
int omr_wire_descriptor(void *socket);
bool omr_wire_has_input(void *socket);

/* Gives a socket for omr_wire_next_event(), or NULL. */
void *omr_wire_monitor(void *context, void *socket, int events, struct omr_error *err);
/* One of ZMQ_EVENT_*, with its value; 0 if there is none. */
unsigned omr_wire_next_event(void *monitor, int *value);
/* Either may be NULL. */
void omr_wire_close(void *socket, void *monitor);

bool omr_message_pack(struct omr_message *message, const Omr__Packet *packet,
		      struct omr_error *err);
size_t omr_message_size(const struct omr_message *message);
void omr_message_free(struct omr_message *message);

enum omr_departure omr_wire_send_message(const struct omr_wire *wire, struct omr_message *message);
/* For packets that are not numbered, and whose loss is made good in some other way. */
enum omr_departure omr_wire_send(const struct omr_wire *wire, const Omr__Packet *packet);
void omr_wire_send_goodbye(const struct omr_wire *wire, const char *reason, bool incompatible);

/*
 * One thread of a process may receive. The packet lasts as long as the arena's message, and a
 * chunk's payload until the next call. On a server, `wire` gets the route.
 */
enum omr_arrival omr_wire_receive(struct omr_wire *wire, bool on_server, struct omr_arena *arena,
				  struct omr_delivery *delivery, struct omr_error *err);

#endif
