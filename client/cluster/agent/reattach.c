#include "client/cluster/agent/reattach.h"

#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static const int stdio_descriptors[] = {STDIN_FILENO, STDOUT_FILENO};

struct descriptor_message {
	struct msghdr message;
	struct iovec part;
	char byte;
	alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(stdio_descriptors))];
};

static struct cmsghdr *prepare(struct descriptor_message *descriptor_message)
{
	*descriptor_message = (struct descriptor_message){
		.message = {.msg_iov = &descriptor_message->part,
			    .msg_iovlen = 1,
			    .msg_control = descriptor_message->control,
			    .msg_controllen = sizeof(descriptor_message->control)},
		.part = {&descriptor_message->byte, 1},
	};
	return CMSG_FIRSTHDR(&descriptor_message->message);
}

/* Returns an abstract address, which disappears with the login agent. */
static struct sockaddr_un address_of(const char *name)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};

	snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "%s", name);
	return address;
}

static bool is_same_user(int socket)
{
	struct ucred peer;

	return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) ==
		       0 &&
	       peer.uid == geteuid();
}

int omr_reattach_listen(const char *name, struct omr_error *err)
{
	struct sockaddr_un address = address_of(name);
	int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (listener >= 0 && bind(listener, (struct sockaddr *)&address, sizeof(address)) == 0 &&
	    listen(listener, SOMAXCONN) == 0)
		return listener;
	omr_error_set_errno(err, "cannot listen on a local socket");
	if (listener >= 0)
		close(listener);
	return -1;
}

bool omr_reattach_accept(int listener, struct omr_reattachment *reattachment)
{
	int session = accept4(listener, NULL, NULL, SOCK_CLOEXEC), given[2];
	struct descriptor_message descriptor_message;
	const struct cmsghdr *rights = prepare(&descriptor_message);

	if (session < 0)
		return false;
	if (!is_same_user(session) ||
	    recvmsg(session, &descriptor_message.message, MSG_CMSG_CLOEXEC) <= 0 ||
	    rights->cmsg_len != CMSG_LEN(sizeof(given))) {
		close(session);
		return false;
	}
	memcpy(given, CMSG_DATA(rights), sizeof(given));
	*reattachment = (struct omr_reattachment){given[0], given[1], session};
	return true;
}

bool omr_reattach_connect(const char *name, struct omr_error *err)
{
	struct sockaddr_un address = address_of(name);
	int agent = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct descriptor_message descriptor_message;
	struct cmsghdr *rights = prepare(&descriptor_message);
	bool ok;

	if (agent < 0)
		return omr_fail_errno(err, "cannot make a local socket");
	*rights = (struct cmsghdr){CMSG_LEN(sizeof(stdio_descriptors)), SOL_SOCKET, SCM_RIGHTS};
	memcpy(CMSG_DATA(rights), stdio_descriptors, sizeof(stdio_descriptors));
	ok = connect(agent, (struct sockaddr *)&address, sizeof(address)) == 0 &&
	     is_same_user(agent) && sendmsg(agent, &descriptor_message.message, MSG_NOSIGNAL) > 0 &&
	     read(agent, &descriptor_message.byte, 1) == 0;
	close(agent);
	return ok || omr_fail(err, OMR_ERR_SYSTEM,
			      "the server has gone, and the devices' data with it. It was killed, "
			      "perhaps because the last login ended, or it had waited for longer "
			      "than --resume-for.");
}
