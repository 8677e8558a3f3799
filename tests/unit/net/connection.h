/* A ZeroMQ connection within one process, on which a packet arrives as soon as it is sent. */
#ifndef OMR_TESTS_UNIT_NET_CONNECTION_H
#define OMR_TESTS_UNIT_NET_CONNECTION_H

#include "core/net/zmq_socket.h"
#include "tests/unit/unit.h"

struct connection {
	void *context;
	struct omr_zmq_socket ends[2];
	struct omr_arena arena;
};

/* Opens a connection that holds twice `queue` packets in each direction. */
static inline void connection_open(struct connection *connection, int queue)
{
	*connection = (struct connection){.context = zmq_ctx_new()};
	for (int i = 0; i < 2; i++) {
		void *socket = connection->ends[i].socket =
			zmq_socket(connection->context, ZMQ_PAIR);

		assert_true(omr_zmq_set(socket, ZMQ_LINGER, 0, NULL));
		assert_true(omr_zmq_set(socket, ZMQ_SNDHWM, queue, NULL));
		assert_true(omr_zmq_set(socket, ZMQ_RCVHWM, queue, NULL));
		assert_int_equal((i ? zmq_connect : zmq_bind)(socket, "inproc://test"), 0);
	}
}

/* Closes the connection, and so loses the packets in flight. */
static inline void connection_close(struct connection *connection)
{
	zmq_close(connection->ends[0].socket);
	zmq_close(connection->ends[1].socket);
	zmq_ctx_term(connection->context);
	omr_arena_free(&connection->arena);
}

static inline bool connection_receive(struct connection *connection, int end,
				      struct omr_received *received)
{
	/* This makes libzmq look for news, which it otherwise does only now and then. */
	return omr_zmq_has_input(connection->ends[end].socket) &&
	       omr_zmq_receive(&connection->ends[end], false, &connection->arena, received, NULL) ==
		       OMR_RECV_OK;
}

#endif
