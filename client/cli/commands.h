/* The subcommands of omp-remote, and what they share. */
#ifndef OMR_CLIENT_CLI_COMMANDS_H
#define OMR_CLIENT_CLI_COMMANDS_H

#include "client/common/launcher.h"
#include "core/command.h"

#define OMR_SERVER_OPTION                                                                    \
	{"server", "ADDRESS[,ADDRESS...]",                                                   \
	 "SERVERKEY@HOST[:PORT] or a saved name (default: $LIBOMPTARGET_REMOTE_SERVERS, or " \
	 "the first saved server)"}

extern const struct omr_command omr_run_command, omr_env_command, omr_devices_command,
	omr_cflags_command, omr_inspect_command;

/* The servers that --server or the environment names. "" leaves it to the saved ones. */
const char *omr_cli_servers(const struct omr_arguments *arguments);
/* Connects to them, for `link->roster`. */
bool omr_cli_connect(const struct omr_arguments *arguments, struct omr_link *link,
		     struct omr_error *err);
void omr_cli_disconnect(struct omr_link *link);

#endif
