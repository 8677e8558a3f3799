/* The command line that starts a job's servers. */
#ifndef OMR_CLIENT_CLUSTER_AGENT_JOB_COMMAND_H
#define OMR_CLIENT_CLUSTER_AGENT_JOB_COMMAND_H

#include "client/cluster/options.h"

/* `name` is for Slurm's queue; `key` is the one client's. */
bool omr_job_command(const struct omr_cluster_options *options, const char *name, const char *key,
		     omr_argv *command, struct omr_error *err);

#endif
