/* `omp-remote run --debug`: starts a server that a debugger can enter, and prepares the debugger.
 */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/commands.h"
#include "proto/constants.h"

#define GDB_SCRIPT "../" OMR_PRIVATE_DIR "/omp-remote.gdb"
#define SUPPRESSIONS "../" OMR_PRIVATE_DIR "/valgrind.supp"

static bool is_named(const char *program, const char *pattern)
{
	return fnmatch(pattern, basename(program), FNM_EXTMATCH) == 0;
}

/* Adds the option with which a server runs its workers under the user's valgrind and its options.
 */
static bool add_valgrind(char *const *words, omr_argv *serve, struct omr_error *err)
{
	omr_argv valgrind = {0};
	struct omr_path file, option;
	char *line = NULL;
	bool ok = omr_path_beside_executable(SUPPRESSIONS, &file, err) &&
		  omr_path_format(&option, err, "--suppressions=%s", file.text) &&
		  omr_argv_add(&valgrind, err, words[0], "--quiet", option.text);

	for (words++; ok && *words && (*words)[0] == '-'; words++)
		ok = omr_argv_add(&valgrind, err, *words);
	ok = ok && (line = omr_argv_quote(&valgrind, err)) &&
	     omr_argv_add(serve, err, "--valgrind", line);
	free(line);
	omr_argv_free(&valgrind);
	return ok;
}

static bool add_gdb_script(struct omr_arguments *arguments, struct omr_error *err)
{
	static omr_argv command;
	struct omr_path script;

	if (!omr_path_beside_executable(GDB_SCRIPT, &script, err) ||
	    !omr_argv_add(&command, err, arguments->operands[0], "-ix", script.text) ||
	    !omr_argv_add_list(&command, (const char *const *)arguments->operands + 1, err))
		return false;
	arguments->operands = command.at;
	return true;
}

bool omr_cli_prepare_debugging(struct omr_arguments *arguments, struct omr_error *err)
{
	const struct omr_cli_options *options = arguments->options;
	bool is_gdb = is_named(arguments->operands[0], "?(*-)gdb?(-*)");
	bool is_valgrind = is_named(arguments->operands[0], "valgrind*");
	omr_argv serve = {0};
	bool ok;

	if (options->server || options->cluster.host || options->cluster.slurm)
		return omr_fail(
			err, OMR_ERR_INVALID,
			"--debug runs the kernels on this machine, so takes no --server, --ssh "
			"or --slurm");
	ok = omr_cluster_options_check(arguments, err) &&
	     omr_argv_add(&serve, err, "--backend", "host", "--debug") &&
	     (!is_valgrind || add_valgrind(arguments->operands, &serve, err)) &&
	     omr_cli_start_local_server((const char *const *)serve.at, err) &&
	     (!is_gdb || add_gdb_script(arguments, err));
	omr_argv_free(&serve);
	return ok && (setenv(OMR_DEBUG_VARIABLE,
			     is_gdb	   ? "gdb"
			     : is_valgrind ? "valgrind"
					   : "none",
			     1) == 0 ||
		      omr_fail_memory(err));
}
