/* The subcommands of omp-remote, and what they share. */
#ifndef OMR_CLIENT_CLI_COMMANDS_H
#define OMR_CLIENT_CLI_COMMANDS_H

#include "client/cluster/options.h"
#include "client/common/link_client.h"
#include "core/config/command.h"
#include "core/util/json.h"

/* Has the flags that flang needs for an x86_64 image. The path starts at the command's directory.
 */
#define OMR_FLANG_CPU_CONFIGURATION "../" OMR_PRIVATE_DIR "/device.cfg"

/* Holds the options of every command. A string is NULL if its option was not given. */
struct omr_cli_options {
	struct omr_cluster_options cluster; /* must come first */
	const char *server, *compiler;
	bool json, report, spirv, no_link, debug;
	bool send, env; /* these only give their repeated options a place */
};

#define OMR_CLI_FIELD(member) \
	OMR_OPTION_FIELD(OMR_OPTION_COMMAND_LINE, struct omr_cli_options, member)

/* These expand to rows of a command's options: all those that choose servers, and --json. */
/* clang-format off */
#define OMR_SERVER_OPTIONS \
	{"server", "ADDRESS[,ADDRESS...]", omr_option_text, OMR_CLI_FIELD(server), NULL, \
	 "SERVERKEY@HOST[:PORT] or a saved name (default: $LIBOMPTARGET_REMOTE_SERVERS, or " \
	 "the first saved server)"}, \
	OMR_CLUSTER_OPTIONS
#define OMR_JSON_OPTION {"json", NULL, omr_option_flag, OMR_CLI_FIELD(json), NULL, "print JSON"}
/* clang-format on */

extern const struct omr_command omr_run_command, omr_env_command, omr_devices_command,
	omr_cflags_command, omr_fflags_command, omr_inspect_command, omr_doctor_command;

/*
 * Sets LIBOMPTARGET_REMOTE_SERVERS for this process and its children. Starts servers for --ssh or
 * --slurm, or a local one if none is named or saved; they last as long as this process.
 */
bool omr_cli_provide_servers(const struct omr_arguments *arguments, struct omr_error *err);
/* Starts a private server on this machine, with these further options, in the same way. */
bool omr_cli_start_local_server(const char *const *options, struct omr_error *err);
/* Starts any servers that --ssh and --slurm ask for. `to_proxy` is a socket for --on-node, or -1.
 */
bool omr_cli_start_cluster_servers(const struct omr_arguments *arguments, int to_proxy,
				   struct omr_error *err);
/*
 * Asks the servers for their devices, and ends the sessions at once, since a server may allow a key
 * only one. After success, call omr_link_free().
 */
bool omr_cli_ask_servers(const char *servers, struct omr_link *link, struct omr_error *err);
/* Calls omr_cli_ask_servers() for a command's servers, first starting any for --ssh or --slurm. */
bool omr_cli_connect(const struct omr_arguments *arguments, struct omr_link *link,
		     struct omr_error *err);

/* Takes the place of omr_cli_provide_servers() under --debug. May change the command's operands. */
bool omr_cli_prepare_debugging(struct omr_arguments *arguments, struct omr_error *err);
/* Runs the program on the node, and ends this process as the program ended. Returns only to fail.
 */
bool omr_cli_run_on_node(const struct omr_arguments *arguments, const char *program,
			 struct omr_error *err);

/* Finds a program as a shell would: on PATH, unless the name has a slash. */
bool omr_cli_find_program(const char *name, struct omr_path *path, struct omr_error *err);

#endif
