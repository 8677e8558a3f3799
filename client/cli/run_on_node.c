/* `omp-remote run --on-node`: lists what the node needs, starts the servers, and becomes the proxy.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/cli/commands.h"
#include "client/cli/preload.h"
#include "client/on_node/proxy/proxy.h"
#include "core/os/file.h"
#include "core/os/subprocess.h"

static bool check_is_executable(const char *path, struct omr_error *err)
{
	int file = open(path, O_RDONLY | O_CLOEXEC);
	char magic[4] = "";
	bool is_elf = read(file, magic, sizeof(magic)) > 0 &&
		      memcmp(magic, "\177ELF", sizeof(magic)) == 0;

	omr_close(&file);
	if (access(path, R_OK | X_OK))
		return omr_fail_errno(err, "cannot send %s", path);
	return is_elf ||
	       omr_fail(
		       err, OMR_ERR_UNSUPPORTED,
		       "%s is a script, and --on-node cannot know which programs and files it needs; "
		       "put `omp-remote run --on-node` inside the script, before the program",
		       path);
}

/* Lists the program with the libraries that it would load under `run`, but no preload of the
 * user's. */
static bool add_program(struct omr_manifest *manifest, const char *path, struct omr_error *err)
{
	omr_argv settings = {0};
	char **environment = NULL;
	bool ok;

	unsetenv("LD_PRELOAD");
	ok = omr_preload_settings(&settings, err) &&
	     omr_argv_add(&settings, err, "LD_TRACE_LOADED_OBJECTS=1") &&
	     (environment = omr_subprocess_environment((const char *const *)settings.at, err)) &&
	     omr_manifest_add_program(manifest, path, environment, err);
	free(environment);
	omr_argv_free(&settings);
	return ok;
}

static bool add_variable(omr_argv *variables, const struct omr_option_value *given,
			 struct omr_error *err)
{
	const char *value = getenv(given->text);
	char *setting;
	bool ok;

	if (strchr(given->text, '='))
		return omr_argv_add(variables, err, given->text);
	if (!value)
		return omr_option_fail(given, "it is not set; export it, or give NAME=VALUE", err);
	if (asprintf(&setting, "%s=%s", given->text, value) < 0)
		return omr_fail_memory(err);
	ok = omr_argv_add(variables, err, setting);
	free(setting);
	return ok;
}

static bool add_options(struct omr_proxy *proxy, const omr_option_values *values,
			struct omr_error *err)
{
	for (const struct omr_option_value *value = values->at; value < values->at + values->count;
	     value++)
		if ((value->option->offset == offsetof(struct omr_cli_options, send) &&
		     !omr_manifest_add_path(&proxy->manifest, value->text, err)) ||
		    (value->option->offset == offsetof(struct omr_cli_options, env) &&
		     !add_variable(&proxy->variables, value, err)))
			return false;
	return true;
}

bool omr_cli_run_on_node(const struct omr_arguments *arguments, const char *program,
			 struct omr_error *err)
{
	static struct omr_proxy proxy;
	const struct omr_cli_options *options = arguments->options;
	int ends[2];

	if (options->server)
		return omr_fail(err, OMR_ERR_INVALID,
				"--on-node needs a login on the node, and a --server gives none; "
				"use --ssh or --slurm instead");
	clock_gettime(CLOCK_REALTIME, &proxy.began);
	proxy.arguments = arguments->operands;
	if (!omr_cluster_options_check(arguments, err) || !check_is_executable(program, err) ||
	    !add_program(&proxy.manifest, program, err) ||
	    !add_options(&proxy, &arguments->values, err) ||
	    !omr_manifest_add_input(&proxy.manifest, err) ||
	    !omr_manifest_finish(&proxy.manifest, err))
		return false;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return omr_fail_errno(err, "cannot reach the tunnel");
	if (!omr_cli_start_cluster_servers(arguments, ends[1], err))
		return false;
	close(ends[1]);
	return omr_proxy_run(&proxy, ends[0], err);
}
