/*
 * Finds the servers that a command uses, starts them if necessary, and asks for their devices.
 *
 * Servers that are started here have temporary keys, and are named in LIBOMPTARGET_REMOTE_SERVERS.
 * The process that runs them is no child of this one. It stops them when this process (or what it
 * execs, or its daemon) ends: see core/os/owner_process.h.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/cli/commands.h"
#include "client/common/address_book.h"
#include "core/os/stderr.h"
#include "core/os/subprocess.h"

#define READY "listening on "

/* omp-remoted or the tunnel. It prints "listening on ADDRESS[,...]", or else an error. */
struct starter {
	struct omr_path path;
	omr_argv command;
	bool talks_to_user; /* keeps the terminal and standard error */
	int to_proxy;	    /* or -1 */
	struct omr_key_text key;
	char owner[16];
};

static bool prepare(struct starter *starter, const char *program, struct omr_error *err)
{
	struct omr_key_pair keys;

	if (!omr_path_beside_executable(program, &starter->path, err) || !omr_user_keys(&keys, err))
		return false;
	starter->key = omr_key_text(&keys.public_key);
	omr_key_pair_wipe(&keys);
	snprintf(starter->owner, sizeof(starter->owner), "%d", getpid());
	return omr_argv_add(&starter->command, err, strrchr(starter->path.text, '/') + 1);
}

/* Reads until the "listening on" line. If none comes, the lines before it become the error. */
static bool wait_for_servers(FILE *output, const char *name, struct omr_error *err)
{
	struct omr_text log = {""};
	char *line = NULL;
	size_t size = 0;
	bool ok;

	while ((ok = getline(&line, &size, output) > 0)) {
		line[strcspn(line, "\n")] = '\0';
		if (strncmp(line, READY, strlen(READY)) == 0)
			break;
		omr_text_append(&log, "%s%s", log.text[0] ? "\n" : "", line);
	}
	if (ok)
		ok = setenv("LIBOMPTARGET_REMOTE_SERVERS", line + strlen(READY), 1) == 0 ||
		     omr_fail_memory(err);
	else if (log.text[0])
		omr_error_set(err, OMR_ERR_SYSTEM, "%s", log.text);
	else
		omr_error_set(err, OMR_ERR_SYSTEM, "%s ended without a word", name);
	free(line);
	return ok;
}

static bool start(const struct starter *starter, struct omr_error *err)
{
	struct omr_subprocess process = {
		.path = starter->path.text,
		.argv = (const char *const *)starter->command.at,
		.descriptors = {OMR_DEV_NULL, OMR_INHERIT,
				OMR_INHERIT, [OMR_ON_NODE_SOCKET] = starter->to_proxy},
		.descriptor_count = OMR_ON_NODE_SOCKET + 1,
		.keeps_terminal = starter->talks_to_user,
	};
	FILE *output;
	int ends[2];
	bool ok;

	if (pipe2(ends, O_CLOEXEC) || !(output = fdopen(ends[0], "r")))
		return omr_fail_errno(err, "cannot start %s", starter->path.text);
	process.descriptors[STDOUT_FILENO] = ends[1];
	if (!starter->talks_to_user)
		process.descriptors[STDERR_FILENO] = ends[1];
	ok = omr_subprocess_detach(&process, err);
	close(ends[1]);
	ok = ok && wait_for_servers(output, starter->path.text, err);
	fclose(output);
	return ok;
}

bool omr_cli_start_local_server(const char *const *options, struct omr_error *err)
{
	struct starter server = {.to_proxy = -1};
	bool ok = prepare(&server, "omp-remoted", err) &&
		  omr_argv_add(&server.command, err, "serve", "--private", server.key.text,
			       "--owner", server.owner, "--listen", "127.0.0.1:0") &&
		  omr_argv_add_list(&server.command, options, err) && start(&server, err);

	if (!ok)
		omr_error_prepend(err, "the private server did not start:\n");
	omr_argv_free(&server.command);
	return ok;
}

bool omr_cli_start_cluster_servers(const struct omr_arguments *arguments, int to_proxy,
				   struct omr_error *err)
{
	struct starter tunnel = {.talks_to_user = true, .to_proxy = to_proxy};
	const struct omr_cli_options *options = arguments->options;
	bool started;

	if (!omr_cluster_options_check(arguments, err))
		return false;
	if (!options->cluster.host && !options->cluster.slurm)
		return true;
	if (options->server)
		return omr_fail(err, OMR_ERR_INVALID,
				"--%s starts servers of its own; drop either it or --server",
				options->cluster.host ? "ssh" : "slurm");
	started = prepare(&tunnel, "../" OMR_CLUSTER_DIR "/omp-remote-tunnel", err) &&
		  omr_argv_add(&tunnel.command, err, "open", tunnel.owner, tunnel.key.text) &&
		  omr_cluster_options_pass(arguments, &tunnel.command, err) && start(&tunnel, err);
	omr_argv_free(&tunnel.command);
	return started;
}

/* Returns the servers that --server or the environment names. "" means the first saved server. */
static const char *named_servers(const struct omr_cli_options *options)
{
	const char *servers =
		options->server ? options->server : getenv("LIBOMPTARGET_REMOTE_SERVERS");

	return servers ? servers : "";
}

/* Resolves the addresses at once, so that a mistake shows before the program starts. */
bool omr_cli_provide_servers(const struct omr_arguments *arguments, struct omr_error *err)
{
	omr_address_list addresses = {0};
	bool ok = omr_cli_start_cluster_servers(arguments, -1, err) &&
		  omr_address_book_resolve(named_servers(arguments->options), &addresses, err);

	free(addresses.at);
	if (!ok)
		return false;
	if (addresses.count)
		return setenv("LIBOMPTARGET_REMOTE_SERVERS", named_servers(arguments->options),
			      1) == 0 ||
		       omr_fail_memory(err);
	if (!omr_cli_start_local_server((const char *[]){"--backend", "gpus,host", NULL}, err))
		return false;
	omr_print_notice(
		"no server is named or saved, so this run has a private server on this machine");
	return true;
}

bool omr_cli_ask_servers(const char *servers, struct omr_link *link, struct omr_error *err)
{
	struct omr_path directory;

	if (!omr_path_beside_executable("../" OMR_PRIVATE_DIR, &directory, err) ||
	    !omr_link_start(link, directory.text, servers, err))
		return false;
	omr_link_finish(link);
	return true;
}

bool omr_cli_connect(const struct omr_arguments *arguments, struct omr_link *link,
		     struct omr_error *err)
{
	return omr_cli_start_cluster_servers(arguments, -1, err) &&
	       omr_cli_ask_servers(named_servers(arguments->options), link, err);
}
