#include "client/common/tunnel_status.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "core/os/socket.h"
#include "core/util/clock.h"
#include "core/util/text.h"

#define ADDRESS "@omp-remote-%" PRIu64
#define ANSWER_TIMEOUT (500 * OMR_MILLISECOND)

static int listener;
static const char *_Atomic answer = "";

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
		if (omr_socket_is_same_user(link))
			send(link, text, strlen(text) + 1, MSG_DONTWAIT | MSG_NOSIGNAL);
		close(link);
	}
}

bool omr_tunnel_status_serve(uint64_t *id, struct omr_error *err)
{
	struct omr_socket_address address;
	pthread_t thread;

	if (getentropy(id, sizeof(*id)))
		return omr_fail_errno(err, "cannot name the tunnel");
	*id |= 1; /* so that the id is not 0 */
	address = omr_socket_local_address(ADDRESS, *id);
	if ((listener = omr_socket_listen(&address, 0)) < 0 ||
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
enum omr_tunnel_status omr_tunnel_status_get(uint64_t id, struct omr_error *reason)
{
	struct omr_socket_address address = omr_socket_local_address(ADDRESS, id);
	enum omr_tunnel_status status = OMR_TUNNEL_RUNNING;
	char text[sizeof(reason->text)] = "";
	int tunnel;

	if (!id)
		return OMR_TUNNEL_NONE;
	if ((tunnel = omr_socket_connect(&address, 0, ANSWER_TIMEOUT)) < 0)
		return errno == ECONNREFUSED ? OMR_TUNNEL_GONE : OMR_TUNNEL_RUNNING;
	if (!omr_socket_is_same_user(tunnel)) {
		status = OMR_TUNNEL_GONE;
	} else if (recv(tunnel, text, sizeof(text) - 1, 0) > 0 && text[0]) {
		omr_error_set(reason, OMR_ERR_SYSTEM, "%s", text);
		status = OMR_TUNNEL_FAILED;
	}
	close(tunnel);
	return status;
}
