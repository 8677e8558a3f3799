/*
 * How the admin's commands reach a running server: a datagram of JSON each way, on a local socket
 * that is named after the state folder. The name is abstract, so a killed server leaves no file.
 * Each side heeds only root and the folder's owner, or its own user.
 */
#ifndef OMR_SERVER_ADMIN_CONTROL_SOCKET_H
#define OMR_SERVER_ADMIN_CONTROL_SOCKET_H

#include <jansson.h>

#include "core/util/error.h"

/* Gives a new reference. */
typedef json_t *omr_control_handler(void *context, const json_t *request);

/* Gives a socket to poll, or -1. */
int omr_control_listen(const char *state, struct omr_error *err);
/* For when it is readable. */
void omr_control_serve(int socket, omr_control_handler *handler, void *context);

/* Takes over the question. Gives NULL on failure, as it does if the answer is {"error": TEXT}. */
json_t *omr_control_request(const char *state, json_t *request, struct omr_error *err);

#endif
