/* Reports the server's state to systemd, as sd_notify(3) does. Does nothing without systemd. */
#ifndef OMR_SERVER_ADMIN_SYSTEMD_H
#define OMR_SERVER_ADMIN_SYSTEMD_H

#include "core/os/socket.h"

struct omr_systemd {
	int socket; /* or -1 */
	struct omr_socket_address address;
	uint64_t heartbeat, beat_at; /* the interval (0 without a watchdog), and the next time */
};

/* Reads systemd's variables, and removes them from the environment. */
bool omr_systemd_open(struct omr_systemd *systemd, struct omr_error *err);

void omr_systemd_notify(const struct omr_systemd *systemd, const char *state);
void omr_systemd_notify_reloading(const struct omr_systemd *systemd);
/* Sends the watchdog's heartbeat if it is due, and lowers `*timeout` to the next one. */
void omr_systemd_service(struct omr_systemd *systemd, uint64_t now, uint64_t *timeout);

#endif
