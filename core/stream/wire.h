/* Packets on a ZeroMQ socket. Nothing here blocks. */
#ifndef OMR_CORE_STREAM_WIRE_H
#define OMR_CORE_STREAM_WIRE_H

#include "core/keys.h"
#include "core/stream/arena.h"
#include "proto/session.pb-c.h"

/* Where packets go: a client's socket, or one connection of a server's. */
struct omr_wire {
	void *socket;
	uint8_t route[255];
	size_t route_size; /* 0 on a client */
};

enum omr_arrival {
	OMR_NOTHING,
	OMR_PACKET,
	OMR_GARBAGE, /* with an error that describes it */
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

bool omr_wire_send(const struct omr_wire *wire, const Omr__Packet *packet, struct omr_error *err);
bool omr_wire_send_ping(const struct omr_wire *wire, struct omr_error *err);
/* A peer that has gone needs no goodbye, so this cannot fail. */
void omr_wire_send_goodbye(const struct omr_wire *wire, const char *reason);

/*
 * One thread of a process may receive. The packet lasts as long as the arena's message, and a
 * chunk's payload until the next call. On a server `sender` is not NULL: it gets the
 * key that the connection proved, and `wire` gets the route.
 */
enum omr_arrival omr_wire_receive(struct omr_wire *wire, struct omr_arena *arena,
				  struct omr_key_text *sender, Omr__Packet **packet,
				  struct omr_error *err);

#endif
