/* Makes encrypted ZeroMQ sockets, and sends and receives packets on them. Nothing here blocks. */
#ifndef OMR_CORE_NET_ZMQ_SOCKET_H
#define OMR_CORE_NET_ZMQ_SOCKET_H

#include <zmq.h>

#include "core/config/keys.h"
#include "core/ipc/arena.h"
#include "proto/session.pb-c.h"

/* Makes a packet with one kind of body, as in OMR_PACKET(PING, .ping = &ping). */
#define OMR_PACKET(KIND, ...)                                             \
	((Omr__Packet){PROTOBUF_C_MESSAGE_INIT(&omr__packet__descriptor), \
		       .body_case = OMR__PACKET__BODY_##KIND, __VA_ARGS__})

/* A destination for packets: a client's socket, or a server's socket and one connection's route. */
struct omr_zmq_socket {
	void *socket;
	uint8_t route[255];
	size_t route_size; /* 0 on a client */
};

/* An encoded packet, which can be sent many times. It must not be moved in memory. */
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
	size_t size, size_on_wire; /* `size_on_wire` adds ZeroMQ's framing and encryption */
	/* Set on a server: the connection's authenticated key, and its TCP descriptor. */
	struct omr_key_text sender;
	int descriptor;
};

enum omr_recv_status {
	OMR_RECV_AGAIN,
	OMR_RECV_OK,
	OMR_RECV_MALFORMED, /* the error says what is wrong */
};

enum {
	OMR_ZMQ_QUEUE = 32 /* messages that libzmq holds, for each connection and direction */
};

/* Returns a ZeroMQ context, or NULL. Also tunes the process's malloc for large messages. */
void *omr_zmq_context(struct omr_error *err);

/* Opens a CURVE server socket, not yet bound. The caller closes `*socket` even if this fails. */
bool omr_zmq_open_server(void *context, const struct omr_key_pair *keys, void **socket,
			 struct omr_error *err);
/* Opens a CURVE client socket, not yet connected. It never reconnects itself. */
bool omr_zmq_open_client(void *context, const struct omr_key_pair *keys,
			 const struct omr_key *server, void **socket, struct omr_error *err);

bool omr_zmq_set(void *socket, int option, int value, struct omr_error *err);
/* Returns an edge-triggered descriptor: poll it only after omr_zmq_has_input() returns false. */
int omr_zmq_descriptor(void *socket);
bool omr_zmq_has_input(void *socket);

/* Opens a socket that reports the given ZMQ_EVENT_* events of `socket`. */
bool omr_zmq_open_monitor(void *context, void *socket, int events, void **monitor,
			  struct omr_error *err);
/* Returns a monitor's next ZMQ_EVENT_* and sets `*value`, or returns 0 if there is none. */
unsigned omr_zmq_next_event(void *monitor, int *value);
/* Closes a socket and its monitor. Either may be NULL. */
void omr_zmq_close(void *socket, void *monitor);

bool omr_zmq_message_pack(struct omr_zmq_message *message, const Omr__Packet *packet,
			  struct omr_error *err);
size_t omr_zmq_message_size(const struct omr_zmq_message *message);
void omr_zmq_message_free(struct omr_zmq_message *message);

enum omr_send_status omr_zmq_send_message(const struct omr_zmq_socket *zmq,
					  struct omr_zmq_message *message);
/* Sends a packet once, without a retry. For unnumbered packets, whose loss is tolerated. */
enum omr_send_status omr_zmq_send(const struct omr_zmq_socket *zmq, const Omr__Packet *packet);
void omr_zmq_send_goodbye(const struct omr_zmq_socket *zmq, const char *reason, bool incompatible);

/*
 * Receives one packet, and on a server stores its route in `zmq`. The packet lasts until the
 * arena's next message, and a chunk's payload until the next call. Only one thread of a process may
 * call this.
 */
enum omr_recv_status omr_zmq_receive(struct omr_zmq_socket *zmq, bool on_server,
				     struct omr_arena *arena, struct omr_received *received,
				     struct omr_error *err);

#endif
