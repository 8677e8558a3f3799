/*
 * Carries a connection to a node that the login host cannot reach, over the standard input and
 * output of a further job step. Each connection has a step of its own.
 */
#ifndef OMR_CLIENT_CLUSTER_AGENT_SRUN_FORWARD_H
#define OMR_CLIENT_CLUSTER_AGENT_SRUN_FORWARD_H

#include "core/config/endpoint.h"

struct omr_forward_target {
	const char *job, *node; /* Slurm's id and name for them */
	const struct omr_endpoint *server;
};

/* Makes one connection and closes it. Fails with what srun said. */
bool omr_srun_forward_try(const struct omr_forward_target *target, struct omr_error *err);
/* Returns a socket whose bytes pass to and from the server, or -1. It does not wait for srun. */
int omr_srun_forward_connect(const struct omr_forward_target *target);

/*
 * Returns a socket that is joined to a program's standard input and output, or -1. The program runs
 * on the target's node, or here if the target has no job. It must first print OMR_CONNECTED_LINE.
 */
int omr_srun_forward_open(const struct omr_forward_target *target, const char *const *program);

/* In the step, on the node: joins standard input and output to the server at HOST:PORT. */
bool omr_srun_forward_run(const char *server, struct omr_error *err);

#endif
