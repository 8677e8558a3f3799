/*
 * Attaches a new ssh session to a running login agent. The session passes its standard input and
 * output through a Unix socket that is named after the run. Both must belong to one user.
 */
#ifndef OMR_CLIENT_CLUSTER_AGENT_REATTACH_H
#define OMR_CLIENT_CLUSTER_AGENT_REATTACH_H

#include "core/util/error.h"

struct omr_reattachment {
	int in, out;
	int session; /* closing this socket lets the ssh session end */
};

/* Returns a socket that listens for the sessions of the run `name`, or -1. */
int omr_reattach_listen(const char *name, struct omr_error *err);
bool omr_reattach_accept(int listener, struct omr_reattachment *reattachment);

/* Passes standard input and output to the login agent, and waits until it releases them. */
bool omr_reattach_connect(const char *name, struct omr_error *err);

#endif
