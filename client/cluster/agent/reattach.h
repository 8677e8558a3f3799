/*
 * How a new ssh session reaches a keeper that has outlived the last one: it hands over its standard
 * input and output, through a local socket that is named after the run. Both must be of one user.
 */
#ifndef OMR_CLIENT_CLUSTER_AGENT_REATTACH_H
#define OMR_CLIENT_CLUSTER_AGENT_REATTACH_H

#include "core/util/error.h"

struct omr_reattachment {
	int in, out;
	int session; /* closing it lets the session end */
};

/* Gives a descriptor, or -1. */
int omr_reattach_listen(const char *name, struct omr_error *err);
bool omr_reattach_accept(int listener, struct omr_reattachment *reattachment);

/* Returns once the keeper has finished with them. */
bool omr_reattach_connect(const char *name, struct omr_error *err);

#endif
