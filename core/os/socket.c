#include "core/os/socket.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/util/array.h"
#include "core/util/clock.h"

union descriptor_message {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(2 * sizeof(int))];
};

bool omr_socket_resolve(const char *host, uint16_t port, struct omr_host_addresses *addresses,
			struct omr_error *err)
{
	struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found;
	char service[8];
	int status;

	snprintf(service, sizeof(service), "%u", port);
	if ((status = getaddrinfo(host, service, &hints, &found)))
		return omr_fail(err, OMR_ERR_SYSTEM, "cannot find the host %s (%s); check its name",
				host, gai_strerror(status));
	addresses->count = 0;
	for (const struct addrinfo *next = found;
	     next && addresses->count < OMR_LENGTH(addresses->at); next = next->ai_next) {
		struct omr_socket_address *address = &addresses->at[addresses->count++];

		memcpy(&address->storage, next->ai_addr, next->ai_addrlen);
		address->size = next->ai_addrlen;
	}
	freeaddrinfo(found);
	return true;
}

struct omr_socket_address omr_socket_local_address(const char *format, ...)
{
	struct omr_socket_address address = {.local.sun_family = AF_UNIX};
	char *path = address.local.sun_path;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, sizeof(address.local.sun_path), format, arguments);
	va_end(arguments);
	address.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path));
	if (path[0] == '@')
		path[0] = '\0';
	return address;
}

void omr_socket_set_timeout(int socket, uint64_t timeout)
{
	struct timeval time = {(time_t)(timeout / OMR_SECOND),
			       (suseconds_t)(timeout % OMR_SECOND / OMR_MICROSECOND)};

	setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &time, sizeof(time));
	setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &time, sizeof(time));
}

int omr_socket_connect(const struct omr_socket_address *address, int flags, uint64_t timeout)
{
	int connection = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);

	if (connection < 0)
		return -1;
	omr_socket_set_timeout(connection, timeout);
	/* A blocking socket also reports its timeout as EINPROGRESS. */
	if (connect(connection, &address->any, address->size) == 0 ||
	    ((flags & SOCK_NONBLOCK) && errno == EINPROGRESS))
		return connection;
	close(connection);
	return -1;
}

int omr_socket_listen(const struct omr_socket_address *address, int flags)
{
	int family = address->any.sa_family;
	int listener = socket(family, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);

	if (listener >= 0 && family != AF_UNIX)
		setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
	if (listener >= 0 && family == AF_INET6)
		setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
	if (listener >= 0 && bind(listener, &address->any, address->size) == 0 &&
	    listen(listener, SOMAXCONN) == 0)
		return listener;
	omr_close(&listener);
	return -1;
}

bool omr_socket_is_same_user(int socket)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	       peer.uid == geteuid();
}

bool omr_socket_send(int socket, const void *bytes, size_t size, const int *descriptors,
		     size_t count)
{
	union descriptor_message control = {.bytes = ""};
	struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes, size}, .msg_iovlen = 1};

	if (count) {
		control.header =
			(struct cmsghdr){CMSG_LEN(count * sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
		memcpy(CMSG_DATA(&control.header), descriptors, count * sizeof(int));
		message.msg_control = &control;
		message.msg_controllen = sizeof(control);
	}
	return sendmsg(socket, &message, MSG_NOSIGNAL) > 0;
}

bool omr_socket_receive(int socket, void *bytes, size_t size, int *descriptors, size_t count,
			int flags)
{
	union descriptor_message control = {.bytes = ""};
	struct msghdr message = {.msg_iov = &(struct iovec){bytes, size},
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control)};

	if (recvmsg(socket, &message, flags | MSG_CMSG_CLOEXEC) <= 0)
		return false;
	if (control.header.cmsg_len == CMSG_LEN(count * sizeof(int)))
		memcpy(descriptors, CMSG_DATA(&control.header), count * sizeof(int));
	return true;
}
