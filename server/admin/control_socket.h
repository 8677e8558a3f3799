/*
 * Carries the admin's commands to a running server: one JSON datagram each way, on a Unix socket
 * named after the state directory. The name is abstract, so a killed server leaves no file. Each
 * side trusts only root and its own user; a command also trusts the directory's owner.
 */
#ifndef OMR_SERVER_ADMIN_CONTROL_SOCKET_H
#define OMR_SERVER_ADMIN_CONTROL_SOCKET_H

#include <jansson.h>

#include "core/util/error.h"

/* Returns the reply to a request, as a new reference. */
typedef json_t *omr_control_handler(void *context, const json_t *request);

/* Binds the socket of the state directory `state`. Returns a descriptor to poll, or -1. */
int omr_control_listen(const char *state, struct omr_error *err);
/* Replies to one request. Call it when the socket is readable. */
void omr_control_serve(int socket, omr_control_handler *handler, void *context);

/* Sends `request`, releases it, and returns the reply, or NULL on failure or {"error": TEXT}. */
json_t *omr_control_request(const char *state, json_t *request, struct omr_error *err);

#endif
