/*
 * Lets the link ask the tunnel of --ssh or --slurm why its servers have stopped.
 *
 * The tunnel listens on an abstract socket that is named after a random id, and ends the address of
 * each of its servers with that id. It answers each connection with the reason, which is empty
 * while the servers run. Each end ignores a process of another user.
 */
#ifndef OMR_CLIENT_COMMON_TUNNEL_STATUS_H
#define OMR_CLIENT_COMMON_TUNNEL_STATUS_H

#include <stdint.h>

#include "core/util/error.h"

/* Comes before the tunnel's id, in decimal, at the end of a server's address. */
#define OMR_TUNNEL_SUFFIX "?tunnel="

enum omr_tunnel_status {
	OMR_TUNNEL_NONE,    /* the id is 0: the server does not belong to a tunnel */
	OMR_TUNNEL_RUNNING, /* the servers run, though ssh may be logging in again */
	OMR_TUNNEL_FAILED,  /* the servers have stopped, or cannot be reached any more */
	OMR_TUNNEL_GONE,
};

/* Chooses the tunnel's id, and starts a thread that tells links its status. Call it once. */
bool omr_tunnel_status_serve(uint64_t *id, struct omr_error *err);
/* Sets why the servers have stopped. Call it once at most. */
void omr_tunnel_status_set(const char *stop_reason);

/* Asks tunnel `id` if its servers run, for up to 1 s. Sets `reason` only with OMR_TUNNEL_FAILED. */
enum omr_tunnel_status omr_tunnel_status_get(uint64_t id, struct omr_error *reason);

#endif
