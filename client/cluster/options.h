/* The options for --ssh and --slurm, which omp-remote, the tunnel and the login agent all take. */
#ifndef OMR_CLIENT_CLUSTER_OPTIONS_H
#define OMR_CLIENT_CLUSTER_OPTIONS_H

#include "core/config/command.h"
#include "core/os/argv.h"
#include "proto/constants.h"

#define OMR_CLUSTER_DIR OMR_PRIVATE_DIR "/cluster"
/* Leads to --remote-dir from that directory of an uploaded bundle, in servers/HASH. */
#define OMR_TO_REMOTE_DIR "../../../../.."

/*
 * Holds the parsed options, at the start of a program's struct of options. A string is NULL if its
 * option was not given.
 */
struct omr_cluster_options {
	const char *host, *slurm, *backend, *serve, *setup, *directory;
	uint64_t resume_for;
	bool on_node;
};

#define OMR_CLUSTER_FIELD(member) \
	OMR_OPTION_FIELD(OMR_OPTION_COMMAND_LINE, struct omr_cluster_options, member)

/* Expands to the rows of a command's table that start a server through ssh or Slurm. */
/* clang-format off */
#define OMR_CLUSTER_OPTIONS \
	{"ssh", "[USER@]HOST", omr_option_text, OMR_CLUSTER_FIELD(host), NULL, \
	 "start a server there, for this command only"}, \
	{"slurm", "'SRUN OPTIONS'", omr_option_text, OMR_CLUSTER_FIELD(slurm), NULL, \
	 "start one on each node that srun allocates, from the --ssh host or from this machine"}, \
	{"backend", "NAME[:COUNT][,...]", omr_option_text, OMR_CLUSTER_FIELD(backend), NULL, \
	 "the devices that such a server offers (default: the GPUs found); host is the CPU"}, \
	{"serve-options", "'OPTIONS'", omr_option_text, OMR_CLUSTER_FIELD(serve), NULL, \
	 "further options for its `omp-remoted serve`"}, \
	{"setup", "'COMMANDS'", omr_option_text, OMR_CLUSTER_FIELD(setup), NULL, \
	 "run these in a login shell on each node before its server starts, as to load a module"}, \
	{"remote-dir", "DIR", omr_option_text, OMR_CLUSTER_FIELD(directory), NULL, \
	 "where it and its cache are kept (default: omp-remote in $XDG_CACHE_HOME or ~/.cache)"}, \
	{"resume-for", "TIME", omr_option_duration, OMR_CLUSTER_FIELD(resume_for), \
	 OMR_DEFAULT_RESUME_FOR, "how long it waits for ssh to come back (default: %s)"}
/* Expands to the row that only `run` has, and the programs that it starts. */
#define OMR_ON_NODE_OPTION \
	{"on-node", NULL, omr_option_flag, OMR_CLUSTER_FIELD(on_node), NULL, \
	 "with --ssh or --slurm: run the whole program on the node, beside its device"}
/* clang-format on */

enum {
	OMR_ON_NODE_SOCKET = 3 /* under --on-node, the tunnel's descriptor that leads to `run` */
};

/* Reports every mistake in the options that can be found without logging in. */
bool omr_cluster_options_check(const struct omr_arguments *arguments, struct omr_error *err);

/* Appends to `command`, for another program, the cluster options that `arguments` holds. */
bool omr_cluster_options_pass(const struct omr_arguments *arguments, omr_argv *command,
			      struct omr_error *err);

#endif
