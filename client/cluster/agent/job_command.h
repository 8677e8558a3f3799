/* Builds the command line that starts a job's servers. */
#ifndef OMR_CLIENT_CLUSTER_AGENT_JOB_COMMAND_H
#define OMR_CLIENT_CLUSTER_AGENT_JOB_COMMAND_H

#include "client/cluster/options.h"

/* Fills in `command`. `name` is the Slurm job's name; `key` is the only client key to accept. */
bool omr_job_command(const struct omr_cluster_options *options, const char *name, const char *key,
		     omr_argv *command, struct omr_error *err);

#endif
