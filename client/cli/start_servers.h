/*
 * Starts servers for one program, with temporary keys, and names them in
 * LIBOMPTARGET_REMOTE_SERVERS. The process that runs them is no child of this one. It stops them
 * when this process (or what it execs, or its daemon) ends: see core/os/owner_process.h.
 */
#ifndef OMR_CLIENT_CLI_START_SERVERS_H
#define OMR_CLIENT_CLI_START_SERVERS_H

#include "core/config/command.h"

/* Starts one server on this machine. */
bool omr_start_local_server(struct omr_error *err);
/* Starts the servers that --ssh and --slurm ask for, if any. A second call does nothing. */
bool omr_start_cluster_servers(const struct omr_arguments *arguments, struct omr_error *err);

#endif
