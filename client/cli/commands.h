/* The subcommands of omp-remote, and what they share. */
#ifndef OMR_CLIENT_CLI_COMMANDS_H
#define OMR_CLIENT_CLI_COMMANDS_H

#include "client/cluster/options.h"
#include "client/common/link_client.h"
#include "core/config/command.h"
#include "core/os/path.h"

/* Every option that says which servers to use. */
#define OMR_SERVER_OPTION                                                                    \
	{"server", "ADDRESS[,ADDRESS...]",                                                   \
	 "SERVERKEY@HOST[:PORT] or a saved name (default: $LIBOMPTARGET_REMOTE_SERVERS, or " \
	 "the first saved server)"},                                                         \
		OMR_CLUSTER_OPTIONS

extern const struct omr_command omr_run_command, omr_env_command, omr_devices_command,
	omr_cflags_command, omr_inspect_command, omr_doctor_command;

/* The servers that --server or the environment names. "" leaves it to the saved ones. */
const char *omr_cli_servers(const struct omr_arguments *arguments);
/*
 * Sets LIBOMPTARGET_REMOTE_SERVERS for this process and its children. Servers that have to be
 * started for that, by --ssh, by --slurm or for want of any other, last as long as this process.
 */
bool omr_cli_provide_servers(const struct omr_arguments *arguments, struct omr_error *err);
/* Connects to the servers, for `link->startup_reply`. It starts only those of --ssh and --slurm. */
bool omr_cli_connect(const struct omr_arguments *arguments, struct omr_link *link,
		     struct omr_error *err);
void omr_cli_disconnect(struct omr_link *link);

/* As a shell would. */
bool omr_cli_find_program(const char *name, struct omr_path *path, struct omr_error *err);

#endif
