/*
 * How a new ssh session reaches a keeper that has outlived the last one: it hands over its standard
 * input and output, through a local socket that is named after the run. Both must be of one user.
 */
#ifndef OMR_CLIENT_CLUSTER_AGENT_REATTACH_H
#define OMR_CLIENT_CLUSTER_AGENT_REATTACH_H

#include "core/util/error.h"

struct omr_handover {
	int in, out;
	int session; /* closing it lets the session end */
};

/* Gives a descriptor, or -1. */
int omr_handover_listen(const char *name, struct omr_error *err);
bool omr_handover_accept(int listener, struct omr_handover *handover);

/* Returns once the keeper has finished with them. */
bool omr_handover_give(const char *name, struct omr_error *err);

#endif
