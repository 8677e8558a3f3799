#include "server/admin/systemd.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/util/array.h"
#include "core/util/clock.h"
#include "core/util/units.h"

enum {
	BEATS_PER_PERIOD = 4
};

static bool aim(struct omr_systemd *notifier, const char *name, struct omr_error *err)
{
	size_t length = strlen(name);

	if ((name[0] != '/' && name[0] != '@') || length >= sizeof(notifier->address.sun_path))
		return omr_fail(err, OMR_ERR_INVALID,
				"NOTIFY_SOCKET is '%.200s', which is not a local socket; unset it",
				name);
	memcpy(notifier->address.sun_path, name, length);
	if (name[0] == '@')
		notifier->address.sun_path[0] = '\0';
	notifier->address_size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
	notifier->socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	return notifier->socket >= 0 || omr_fail_errno(err, "cannot make a socket for systemd");
}

bool omr_systemd_open(struct omr_systemd *notifier, struct omr_error *err)
{
	const char *name = getenv("NOTIFY_SOCKET"), *period = getenv("WATCHDOG_USEC");
	uint64_t microseconds;

	*notifier = (struct omr_systemd){.socket = -1, .address.sun_family = AF_UNIX};
	if (name && name[0] && !aim(notifier, name, err))
		return false;
	if (period && omr_parse_number(period, UINT64_MAX / OMR_SECOND, &microseconds))
		notifier->heartbeat = microseconds * OMR_MICROSECOND / BEATS_PER_PERIOD;
	unsetenv("NOTIFY_SOCKET");
	unsetenv("WATCHDOG_USEC");
	unsetenv("WATCHDOG_PID");
	return true;
}

void omr_systemd_close(struct omr_systemd *notifier)
{
	if (notifier->socket >= 0)
		close(notifier->socket);
}

void omr_systemd_notify(const struct omr_systemd *notifier, const char *state)
{
	if (notifier->socket >= 0)
		sendto(notifier->socket, state, strlen(state), MSG_NOSIGNAL,
		       (const struct sockaddr *)&notifier->address, notifier->address_size);
}

void omr_systemd_notify_reloading(const struct omr_systemd *notifier)
{
	char state[64];

	snprintf(state, sizeof(state), "RELOADING=1\nMONOTONIC_USEC=%" PRIu64,
		 omr_now() / OMR_MICROSECOND);
	omr_systemd_notify(notifier, state);
}

void omr_systemd_service(struct omr_systemd *notifier, uint64_t now, uint64_t *timeout)
{
	if (!notifier->heartbeat)
		return;
	if (now >= notifier->beat_at) {
		omr_systemd_notify(notifier, "WATCHDOG=1");
		notifier->beat_at = now + notifier->heartbeat;
	}
	*timeout = omr_min(*timeout, notifier->beat_at - now);
}
