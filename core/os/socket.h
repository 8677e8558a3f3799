/* Makes socket addresses, connects and listens, and passes descriptors between processes. */
#ifndef OMR_CORE_OS_SOCKET_H
#define OMR_CORE_OS_SOCKET_H

#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "core/util/error.h"

struct omr_socket_address {
	union {
		struct sockaddr any;
		struct sockaddr_un local;
		struct sockaddr_storage storage;
	};
	socklen_t size;
};

struct omr_host_addresses {
	struct omr_socket_address at[64];
	size_t count;
};

/* Looks up a host's TCP addresses, in the system's order of preference. Finds at least one. */
bool omr_socket_resolve(const char *host, uint16_t port, struct omr_host_addresses *addresses,
			struct omr_error *err);
/* Returns the address of a path, or of an abstract name if it starts with @. Cuts a long name. */
struct omr_socket_address omr_socket_local_address(const char *format, ...) OMR_PRINTF(1, 2);

/* Makes connecting, sending and receiving fail after that many nanoseconds; 0 means never. */
void omr_socket_set_timeout(int socket, uint64_t timeout);
/* Connects a stream socket, or returns -1 and sets errno. With SOCK_NONBLOCK, it does not wait. */
int omr_socket_connect(const struct omr_socket_address *address, int flags, uint64_t timeout);
/* Returns a listening stream socket, or -1 and sets errno. `flags` may be SOCK_NONBLOCK. */
int omr_socket_listen(const struct omr_socket_address *address, int flags);
/* Returns true if the process at the other end of a local socket belongs to this user. */
bool omr_socket_is_same_user(int socket);

/* Sends one message on a local socket, with up to two descriptors. */
bool omr_socket_send(int socket, const void *bytes, size_t size, const int *descriptors,
		     size_t count);
/* Receives a message, with recv()'s flags. Sets `descriptors` only if exactly `count` arrive. */
bool omr_socket_receive(int socket, void *bytes, size_t size, int *descriptors, size_t count,
			int flags);

#endif
