/* The subcommands of omp-remote, and what they share. */
#ifndef OMR_CLIENT_CLI_COMMANDS_H
#define OMR_CLIENT_CLI_COMMANDS_H

#include "client/cluster/options.h"
#include "client/common/link_client.h"
#include "core/config/command.h"
#include "core/os/path.h"

/* Lists every option that chooses the servers, for a command's option table. */
#define OMR_SERVER_OPTION                                                                    \
	{"server", "ADDRESS[,ADDRESS...]",                                                   \
	 "SERVERKEY@HOST[:PORT] or a saved name (default: $LIBOMPTARGET_REMOTE_SERVERS, or " \
	 "the first saved server)"},                                                         \
		OMR_CLUSTER_OPTIONS

extern const struct omr_command omr_run_command, omr_env_command, omr_devices_command,
	omr_cflags_command, omr_inspect_command, omr_doctor_command;

/* Returns the servers that --server or the environment names. "" means the first saved server. */
const char *omr_cli_servers(const struct omr_arguments *arguments);
/*
 * Sets LIBOMPTARGET_REMOTE_SERVERS for this process and its children. Starts servers for --ssh or
 * --slurm, or a local one if none is named or saved; they last as long as this process.
 */
bool omr_cli_provide_servers(const struct omr_arguments *arguments, struct omr_error *err);
/* Starts a link to the servers. Starts the servers too, but only for --ssh and --slurm. */
bool omr_cli_connect(const struct omr_arguments *arguments, struct omr_link *link,
		     struct omr_error *err);
void omr_cli_disconnect(struct omr_link *link);

/* Finds a program as a shell would: on PATH, unless the name has a slash. */
bool omr_cli_find_program(const char *name, struct omr_path *path, struct omr_error *err);

#endif
