#include "server/admin/control_socket.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/socket.h"
#include "core/util/clock.h"

#define TIMEOUT (10 * OMR_SECOND)

enum {
	LARGEST_MESSAGE = 16 << 10,
};

/* Names the socket by the state directory's device and inode, since paths to it may differ. */
static bool address_of(const char *state, struct omr_socket_address *address, uid_t *owner)
{
	struct stat dir;

	if (stat(state, &dir))
		return false;
	*address = omr_socket_local_address("@omp-remoted/%jx/%jx", (uintmax_t)dir.st_dev,
					    (uintmax_t)dir.st_ino);
	*owner = dir.st_uid;
	return true;
}

/* Opens a socket with SO_PASSCRED, which also makes Linux give it an address for replies. */
static int open_socket(int flags)
{
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | flags, 0);

	if (fd >= 0)
		setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
	return fd;
}

static bool send_json(int socket, const struct omr_socket_address *to, const json_t *json)
{
	char text[LARGEST_MESSAGE];
	size_t size = json ? json_dumpb(json, text, sizeof(text), JSON_COMPACT) : 0;

	return size <= sizeof(text) &&
	       sendto(socket, text, size, MSG_NOSIGNAL, &to->any, to->size) >= 0;
}

/* Receives a message. The control buffer fits only credentials, so no descriptor can be passed. */
static bool receive_json(int socket, struct omr_socket_address *from, uid_t *sender, json_t **json)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(struct ucred))];
	} control = {0};
	char text[LARGEST_MESSAGE];
	struct msghdr message = {
		.msg_name = &from->local,
		.msg_namelen = sizeof(from->local),
		.msg_iov = &(struct iovec){text, sizeof(text)},
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	ssize_t size = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
	struct ucred credentials = {.uid = (uid_t)-1};

	if (size < 0)
		return false;
	if (control.header.cmsg_type == SCM_CREDENTIALS)
		memcpy(&credentials, CMSG_DATA(&control.header), sizeof(credentials));
	from->size = message.msg_namelen;
	*sender = credentials.uid;
	*json = json_loadb(text, (size_t)size, 0, NULL);
	return true;
}

static bool is_trusted(uid_t user)
{
	return user == 0 || user == geteuid();
}

int omr_control_listen(const char *state, struct omr_error *err)
{
	int fd = open_socket(SOCK_NONBLOCK);
	struct omr_socket_address address;
	uid_t owner;

	if (fd >= 0 && address_of(state, &address, &owner) &&
	    bind(fd, &address.any, address.size) == 0)
		return fd;
	if (errno == EADDRINUSE)
		omr_error_set(err, OMR_ERR_SYSTEM, "another server here has the state directory %s",
			      state);
	else
		omr_error_set_errno(err, "there is no socket for %s", state);
	omr_close(&fd);
	return -1;
}

void omr_control_serve(int socket, omr_control_handler *handler, void *context)
{
	json_t *request, *reply;
	struct omr_socket_address from;
	uid_t sender;

	if (!receive_json(socket, &from, &sender, &request))
		return;
	/* An untrusted user gets no reply: an unread one takes buffer space from all others. */
	reply = is_trusted(sender) ? handler(context, request) : NULL;
	if (reply)
		send_json(socket, &from, reply);
	json_decref(request);
	json_decref(reply);
}

static bool exchange(int socket, const char *state, const json_t *request, json_t **reply,
		     struct omr_error *err)
{
	struct omr_socket_address server;
	uid_t owner, sender;

	omr_socket_set_timeout(socket, TIMEOUT);
	if (!address_of(state, &server, &owner) || connect(socket, &server.any, server.size))
		return omr_fail(
			err, OMR_ERR_UNREACHABLE,
			"no server is running here with the state directory %s; start one, or "
			"name its directory with --state-dir",
			state);
	if (!send_json(socket, &server, request) || !receive_json(socket, &server, &sender, reply))
		return omr_fail(
			err, OMR_ERR_SYSTEM,
			"the server with the state directory %s does not answer; it answers only "
			"root and its own user",
			state);
	if (!*reply || (!is_trusted(sender) && sender != owner))
		return omr_fail(err, OMR_ERR_SYSTEM,
				"a process of user %u answers in the place of the server; end it",
				sender);
	return !json_is_string(json_object_get(*reply, "error")) ||
	       omr_fail(err, OMR_ERR_INVALID, "%s",
			json_string_value(json_object_get(*reply, "error")));
}

json_t *omr_control_request(const char *state, json_t *request, struct omr_error *err)
{
	int fd = open_socket(0);
	json_t *reply = NULL;
	bool ok = fd >= 0 ? exchange(fd, state, request, &reply, err)
			  : omr_fail_errno(err, "cannot make a socket");

	omr_close(&fd);
	json_decref(request);
	if (ok)
		return reply;
	json_decref(reply);
	return NULL;
}
