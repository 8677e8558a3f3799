#include "server/admin/systemd.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/util/array.h"
#include "core/util/clock.h"
#include "core/util/text.h"
#include "core/util/units.h"

enum {
	BEATS_PER_PERIOD = 4
};

static bool open_socket(struct omr_systemd *systemd, const char *name, struct omr_error *err)
{
	if ((name[0] != '/' && name[0] != '@') ||
	    strlen(name) >= sizeof(systemd->address.local.sun_path))
		return omr_fail(err, OMR_ERR_INVALID,
				"NOTIFY_SOCKET is '%.200s', which is not a local socket; unset it",
				name);
	systemd->address = omr_socket_local_address("%s", name);
	systemd->socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	return systemd->socket >= 0 || omr_fail_errno(err, "cannot make a socket for systemd");
}

bool omr_systemd_open(struct omr_systemd *systemd, struct omr_error *err)
{
	const char *name = getenv("NOTIFY_SOCKET"), *period = getenv("WATCHDOG_USEC");
	uint64_t microseconds;

	*systemd = (struct omr_systemd){.socket = -1};
	if (name && name[0] && !open_socket(systemd, name, err))
		return false;
	if (period && omr_parse_number(period, UINT64_MAX / OMR_SECOND, &microseconds))
		systemd->heartbeat = microseconds * OMR_MICROSECOND / BEATS_PER_PERIOD;
	unsetenv("NOTIFY_SOCKET");
	unsetenv("WATCHDOG_USEC");
	unsetenv("WATCHDOG_PID");
	return true;
}

void omr_systemd_notify(const struct omr_systemd *systemd, const char *state)
{
	if (systemd->socket >= 0)
		sendto(systemd->socket, state, strlen(state), MSG_NOSIGNAL, &systemd->address.any,
		       systemd->address.size);
}

void omr_systemd_notify_reloading(const struct omr_systemd *systemd)
{
	uint64_t now = omr_now() / OMR_MICROSECOND;

	omr_systemd_notify(systemd,
			   omr_text_format("RELOADING=1\nMONOTONIC_USEC=%" PRIu64, now).text);
}

void omr_systemd_service(struct omr_systemd *systemd, uint64_t now, uint64_t *timeout)
{
	if (!systemd->heartbeat)
		return;
	if (now >= systemd->beat_at) {
		omr_systemd_notify(systemd, "WATCHDOG=1");
		systemd->beat_at = now + systemd->heartbeat;
	}
	*timeout = omr_min(*timeout, systemd->beat_at - now);
}
