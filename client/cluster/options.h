/* The options for --ssh and --slurm, which omp-remote, the tunnel and the login agent all take. */
#ifndef OMR_CLIENT_CLUSTER_OPTIONS_H
#define OMR_CLIENT_CLUSTER_OPTIONS_H

#include "core/config/command.h"
#include "core/os/argv.h"

#define OMR_CLUSTER_DIR OMR_PRIVATE_DIR "/cluster"

/* clang-format off */
#define OMR_CLUSTER_OPTIONS                                                                        \
	{"ssh", "[USER@]HOST", "start a server there, for this command only"},                     \
	{"slurm", "'SRUN OPTIONS'",                                                                \
	 "start one on each node that srun allocates, from the --ssh host or from this machine"},  \
	{"backend", "NAME[:COUNT][,...]",                                                          \
	 "the devices that such a server offers (default: the GPUs found); host is the CPU"},      \
	{"serve-options", "'OPTIONS'", "further options for its `omp-remoted serve`"},             \
	{"remote-dir", "DIR",                                                                      \
	 "where it and its cache are kept (default: omp-remote in $XDG_CACHE_HOME or ~/.cache)"},  \
	{"resume-for", "TIME", "how long it waits for ssh to come back (default: 10m)"}
/* clang-format on */

/* The parsed options. A string is NULL if its option was not given. */
struct omr_cluster_options {
	const char *host, *slurm, *backend, *serve, *directory;
	uint64_t resume_for;
};

/* Reads the options, and reports every mistake that can be found without logging in. */
bool omr_cluster_options_read(const struct omr_arguments *arguments,
			      struct omr_cluster_options *options, struct omr_error *err);

/* Appends the cluster options that were given to another program's command line. */
bool omr_cluster_options_pass(const struct omr_arguments *arguments, omr_argv *command,
			      struct omr_error *err);

#endif
