#include "client/common/tunnel_status.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "core/util/text.h"

static int listener;
static const char *_Atomic answer = "";

static struct sockaddr_un address_of(uint64_t id)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};

	snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "omp-remote-%" PRIu64, id);
	return address;
}

static bool is_same_user(int socket)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	       peer.uid == geteuid();
}

/* Runs in a thread of its own, because the tunnel's main thread may be waiting for ssh to exit. */
static _Noreturn void *answer_links(void *unused)
{
	(void)unused;
	for (;;) {
		int link = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
		const char *text = answer;

		if (link < 0) {
			sleep(1); /* for a descriptor to become free */
			continue;
		}
		if (is_same_user(link))
			send(link, text, strlen(text) + 1, MSG_DONTWAIT | MSG_NOSIGNAL);
		close(link);
	}
}

bool omr_tunnel_status_serve(uint64_t *id, struct omr_error *err)
{
	struct sockaddr_un address;
	pthread_t thread;

	if (getentropy(id, sizeof(*id)))
		return omr_fail_errno(err, "cannot name the tunnel");
	*id |= 1; /* so that the id is not 0 */
	address = address_of(*id);
	listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof(address)) ||
	    listen(listener, SOMAXCONN) ||
	    (errno = pthread_create(&thread, NULL, answer_links, NULL)))
		return omr_fail_errno(err, "cannot listen on a local socket");
	return true;
}

void omr_tunnel_status_set(const char *stop_reason)
{
	static struct omr_text copy;

	copy = omr_text_format("%s", stop_reason);
	answer = copy.text;
}

/* A tunnel that does not answer in time counts as running, because it may only be suspended. */
static enum omr_tunnel_status ask(int tunnel, uint64_t id, struct omr_error *reason)
{
	const struct sockaddr_un address = address_of(id);
	const struct timeval timeout = {.tv_usec = 500000};
	char text[sizeof(reason->text)] = "";

	setsockopt(tunnel, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
	setsockopt(tunnel, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	if (connect(tunnel, (const struct sockaddr *)&address, sizeof(address)))
		return errno == ECONNREFUSED ? OMR_TUNNEL_GONE : OMR_TUNNEL_RUNNING;
	if (!is_same_user(tunnel))
		return OMR_TUNNEL_GONE;
	if (recv(tunnel, text, sizeof(text) - 1, 0) <= 0 || !text[0])
		return OMR_TUNNEL_RUNNING;
	omr_error_set(reason, OMR_ERR_SYSTEM, "%s", text);
	return OMR_TUNNEL_FAILED;
}

enum omr_tunnel_status omr_tunnel_status_get(uint64_t id, struct omr_error *reason)
{
	int tunnel = id ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
	enum omr_tunnel_status status;

	if (tunnel < 0)
		return OMR_TUNNEL_NONE;
	status = ask(tunnel, id, reason);
	close(tunnel);
	return status;
}
