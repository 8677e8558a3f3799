/* A server on this machine for one program, with a throw-away key. */
#ifndef OMR_CLIENT_CLI_PRIVATE_H
#define OMR_CLIENT_CLI_PRIVATE_H

#include "core/error.h"

struct omr_address_text {
	char text[512];
};

/* It is no child of this process, and stops when this process (or what it execs) ends. */
bool omr_private_server_start(struct omr_address_text *address, struct omr_error *err);

#endif
