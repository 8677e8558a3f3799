/*
 * Servers for one program, with throw-away keys. What starts them is no child of this process, and
 * stops them when this process (or what it execs) ends, or else its daemon: see
 * core/os/owner_process.h.
 */
#ifndef OMR_CLIENT_CLI_START_SERVERS_H
#define OMR_CLIENT_CLI_START_SERVERS_H

#include "core/config/command.h"

/* Both of these name the servers in LIBOMPTARGET_REMOTE_SERVERS. */

/* One on this machine. */
bool omr_start_local_server(struct omr_error *err);
/* Those that --ssh and --slurm ask for, if any. A second call does nothing. */
bool omr_start_cluster_servers(const struct omr_arguments *arguments, struct omr_error *err);

#endif
