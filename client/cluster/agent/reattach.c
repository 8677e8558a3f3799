#include "client/cluster/agent/reattach.h"

#include <unistd.h>

#include "core/os/file.h"
#include "core/os/socket.h"

int omr_reattach_listen(const char *name, struct omr_error *err)
{
	/* The address is abstract, so it disappears with the login agent. */
	struct omr_socket_address address = omr_socket_local_address("@%s", name);
	int listener = omr_socket_listen(&address, SOCK_NONBLOCK);

	if (listener < 0)
		omr_error_set_errno(err, "cannot listen on a local socket");
	return listener;
}

bool omr_reattach_accept(int listener, struct omr_reattachment *reattachment)
{
	int session = accept4(listener, NULL, NULL, SOCK_CLOEXEC), given[] = {-1, -1};
	char byte;

	if (session < 0)
		return false;
	if (!omr_socket_is_same_user(session) ||
	    !omr_socket_receive(session, &byte, 1, given, 2, 0) || given[0] < 0) {
		close(session);
		return false;
	}
	*reattachment = (struct omr_reattachment){given[0], given[1], session};
	return true;
}

bool omr_reattach_connect(const char *name, struct omr_error *err)
{
	struct omr_socket_address address = omr_socket_local_address("@%s", name);
	int agent = omr_socket_connect(&address, 0, 0);
	char byte = 0;
	bool ok = agent >= 0 && omr_socket_is_same_user(agent) &&
		  omr_socket_send(agent, &byte, 1, (int[]){STDIN_FILENO, STDOUT_FILENO}, 2) &&
		  read(agent, &byte, 1) == 0;

	omr_close(&agent);
	return ok || omr_fail(err, OMR_ERR_SYSTEM,
			      "the server has gone, and the devices' data with it. It was killed, "
			      "perhaps because the last login ended, or it had waited for longer "
			      "than --resume-for.");
}
