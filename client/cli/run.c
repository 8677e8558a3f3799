/* `omp-remote run`: sets up the environment and execs the program. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/commands.h"
#include "client/cli/preload.h"
#include "client/common/run_marker.h"

/* The exit statuses that a shell uses for the same failures. */
enum {
	CANNOT_RUN = 126,
	NOT_FOUND = 127
};

static bool is_runnable(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool omr_cli_find_program(const char *name, struct omr_path *path, struct omr_error *err)
{
	const char *directories = getenv("PATH");

	if (strchr(name, '/'))
		return omr_path_format(path, err, "%s", name) &&
		       (access(name, F_OK) == 0 || omr_fail_errno(err, "cannot run %s", name));
	if (!directories)
		directories = "/bin:/usr/bin";
	for (size_t length;; directories += length + 1) {
		length = strcspn(directories, ":");
		if (omr_path_format(path, err, "%.*s/%s", length ? (int)length : 1,
				    length ? directories : ".", name) &&
		    is_runnable(path->text))
			return true;
		if (!directories[length])
			break;
	}
	omr_error_set(err, OMR_ERR_INVALID, "cannot run %s: it is not found on PATH", name);
	if (is_runnable(name))
		omr_error_append(err, "; did you mean ./%s?", name);
	return false;
}

/* Removes the marker that the environment names. */
static void drop_marker(void)
{
	pid_t process;
	const char *path = omr_run_marker(&process);

	if (path)
		unlink(path);
	unsetenv(OMR_RUN_MARKER_VARIABLE);
}

/* Creates the run marker if some directory is writable. It serves only a warning, so may fail. */
static void make_marker(void)
{
	const char *const directories[] = {getenv("XDG_RUNTIME_DIR"), getenv("TMPDIR"), "/tmp",
					   "/dev/shm"};

	for (size_t i = 0; i < OMR_LENGTH(directories); i++) {
		char value[PATH_MAX];
		int file;

		if (!directories[i] || directories[i][0] != '/')
			continue;
		snprintf(value, sizeof(value), "%d:%s" OMR_RUN_MARKER_NAME "XXXXXX", getpid(),
			 directories[i]);
		if ((file = mkstemp(strchr(value, ':') + 1)) >= 0) {
			close(file);
			setenv(OMR_RUN_MARKER_VARIABLE, value, 1);
			return;
		}
	}
}

static bool check_needs_on_node(const struct omr_arguments *arguments, struct omr_error *err)
{
	const struct omr_cli_options *options = arguments->options;

	for (size_t i = 0; !options->cluster.on_node && i < arguments->values.count; i++)
		if (arguments->values.at[i].option->type == omr_option_repeated)
			return omr_fail(err, OMR_ERR_INVALID, "--%s needs --on-node",
					arguments->values.at[i].option->name);
	return true;
}

static bool run(struct omr_arguments *arguments, struct omr_error *err)
{
	static omr_argv settings; /* putenv() keeps its strings */
	const struct omr_cli_options *options = arguments->options;
	struct omr_path path;
	bool warned;

	if (!check_needs_on_node(arguments, err))
		return false;
	if (!omr_cli_find_program(arguments->operands[0], &path, err)) {
		arguments->status = NOT_FOUND;
		return false;
	}
	if (!omr_preload_check(path.text, &warned, err)) {
		arguments->status = CANNOT_RUN;
		return false;
	}
	if (options->report && setenv("LIBOMPTARGET_REMOTE_REPORT", "1", 1))
		return omr_fail_memory(err);
	if (options->cluster.on_node && !options->debug)
		return omr_cli_run_on_node(arguments, path.text, err);
	if (!(options->debug ? omr_cli_prepare_debugging(arguments, err)
			     : omr_cli_provide_servers(arguments, err)) ||
	    !omr_preload_settings(&settings, err))
		return false;
	for (size_t i = 0; i < settings.count; i++)
		if (putenv(settings.at[i]))
			return omr_fail_memory(err);
	drop_marker(); /* this run takes over the warning from an enclosing run */
	if (!warned)
		make_marker();
	execvp(path.text, arguments->operands);
	arguments->status = errno == ENOENT ? NOT_FOUND : CANNOT_RUN;
	omr_error_set_errno(err, "cannot run %s", path.text);
	drop_marker();
	return false;
}

static const struct omr_option table[] = {
	OMR_SERVER_OPTIONS,
	{"report", NULL, omr_option_flag, OMR_CLI_FIELD(report), NULL,
	 "at the end, print where the time and the bytes went"},
	OMR_ON_NODE_OPTION,
	{"send", "PATH", omr_option_repeated, OMR_CLI_FIELD(send), NULL,
	 "with --on-node: put this file or directory in the program's directory there; repeatable"},
	{"env", "NAME", omr_option_repeated, OMR_CLI_FIELD(env), NULL,
	 "with --on-node: pass on this variable too; repeatable"},
	{"debug", NULL, omr_option_flag, OMR_CLI_FIELD(debug), NULL,
	 "run the kernels on this machine's CPU, where gdb or valgrind can follow them"},
	{0},
};

const struct omr_command omr_run_command = {
	.name = "run",
	.operands = "-- PROGRAM [ARG...]",
	.operand_count = 1,
	.wraps_program = true,
	.summary = "Run a program with its target regions on a server.\n"
		   "With no server named or saved, it gets a private one on this machine.",
	.options = table,
	.run = run,
};
