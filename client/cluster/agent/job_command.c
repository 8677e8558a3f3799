/* Builds the command line that starts a job's servers. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/cluster/agent/job.h"
#include "core/os/path.h"
#include "core/util/clock.h"

/* The cache is smaller than a server's default, since home directories have quotas. */
#define CACHE_SIZE "2GiB"
/* A server waits this much longer, so the tunnel or agent gives up first, with a better error. */
#define RESUME_MARGIN (60 * OMR_SECOND)

/* Runs the script $0, or names the remedy if the node cannot read it. */
static const char run_node_script[] =
	"test -r \"$0\" && exec /bin/sh \"$0\" \"$@\"; "
	"echo \"$SLURMD_NODENAME cannot read $0; name a directory that all nodes share with "
	"--remote-dir\"; exit 1";

/* Returns the value of --NAME=VALUE, --NAME VALUE, -XVALUE or -X VALUE, or NULL. */
static const char *find_option(const omr_argv *words, const char *option)
{
	size_t length = strlen(option);

	for (size_t i = 0; i < words->count; i++) {
		const char *rest = words->at[i] + length;

		if (strncmp(words->at[i], option, length) != 0)
			continue;
		if (!*rest)
			return words->at[i + 1];
		if (option[1] != '-' || *rest++ == '=')
			return rest;
	}
	return NULL;
}

/*
 * Asks for all nodes of the allocation that --jobid names; by default, srun takes one. The count
 * must be exact: a range that goes beyond the allocation crashes the controller of Slurm 22.05.
 */
static bool add_node_count(omr_argv *srun, struct omr_error *err)
{
	static const char *const choices[] = {"-N",	    "--nodes", "-w",
					      "--nodelist", "-x",      "--exclude"};
	const char *job = find_option(srun, "--jobid"), *count;
	const char *squeue[] = {"squeue", "--noheader", "--format=%D", "--jobs", job, NULL};
	struct omr_buffer output = {0};
	bool ok = true;

	for (size_t i = 0; i < OMR_LENGTH(choices); i++)
		if (!job || find_option(srun, choices[i]))
			return true;
	/* If squeue fails, srun will say what is wrong with the job. */
	if (omr_subprocess_run(squeue, NULL, &output, NULL, NULL) &&
	    (count = omr_buffer_take_line(&output)))
		ok = omr_argv_add(srun, err, "--nodes", count);
	omr_buffer_free(&output);
	return ok;
}

/*
 * Unsets the variables that describe the login host or an enclosing job, or that would change the
 * tasks or their output. srun reads them as options.
 */
static void forget_inherited_variables(void)
{
	static const char misleading[] =
		"@(CUDA_VISIBLE_DEVICES|ROCR_VISIBLE_DEVICES|SLURM_@(STEP_GPUS|NPROCS|NTASKS*|"
		"TASKS_PER_NODE|CPU_BIND*|MEM_BIND*|GPU_BIND|TRES_BIND|DISTRIBUTION|DIST_*|LABELIO|"
		"UNBUFFEREDIO))=*";

	for (size_t i = 0; environ[i];)
		if (fnmatch(misleading, environ[i], FNM_EXTMATCH) == 0)
			unsetenv(omr_text_format("%.*s", (int)strcspn(environ[i], "="), environ[i])
					 .text);
		else
			i++;
}

/* Appends srun and its options. The later of two conflicting options wins, so ours go last. */
static bool add_srun(const char *options, const char *name, omr_argv *command,
		     struct omr_error *err)
{
	forget_inherited_variables();
	return omr_argv_add(command, err, "srun", "--mpi=none") &&
	       omr_argv_split(command, options, err) && add_node_count(command, err) &&
	       omr_argv_add(command, err, "--job-name", name, "--ntasks-per-node=1",
			    "--kill-on-bad-exit=1", "--input=all", "--output=all", "--error=all");
}

static bool add_default(omr_argv *serve, const char *option, const char *value,
			struct omr_error *err)
{
	return !value || find_option(serve, option) || omr_argv_add(serve, err, option, value);
}

/*
 * Lists the options for `omp-remoted serve`. Slurm ends a job with SIGTERM; --drain-for lets the
 * login agent report the reason before the program loses its server.
 */
static bool list_serve_options(const struct omr_cluster_options *options, const char *key,
			       omr_argv *serve, struct omr_error *err)
{
	struct omr_path top, cache;
	char resume_for[32];

	snprintf(resume_for, sizeof(resume_for), "%" PRIu64 "ms",
		 (options->resume_for + RESUME_MARGIN) / OMR_MILLISECOND);
	return omr_path_beside_executable(OMR_TO_REMOTE_DIR, &top, err) &&
	       omr_path_format(&cache, err, "%s/blocks", top.text) &&
	       omr_argv_add(serve, err, "--private", key) &&
	       (!options->serve || omr_argv_split(serve, options->serve, err)) &&
	       add_default(serve, "--backend", options->backend, err) &&
	       add_default(serve, "--listen", options->slurm ? "0.0.0.0:0" : "127.0.0.1:0", err) &&
	       add_default(serve, "--cache-dir", cache.text, err) &&
	       add_default(serve, "--cache-size", options->on_node ? "0" : CACHE_SIZE, err) &&
	       add_default(serve, "--resume-for", resume_for, err) &&
	       add_default(serve, "--drain-for", options->slurm ? "10m" : "0", err);
}

bool omr_job_command(const struct omr_job *job, omr_argv *command, struct omr_error *err)
{
	const struct omr_cluster_options *options = job->options;
	struct omr_path script;
	omr_argv serve = {0};
	bool ok = omr_path_beside_executable("node.sh", &script, err) &&
		  list_serve_options(options, job->key, &serve, err) &&
		  (!options->slurm || add_srun(options->slurm, job->name, command, err)) &&
		  omr_argv_add(command, err, "/bin/sh", "-c", run_node_script, script.text,
			       options->slurm ? "slurm" : "alone",
			       options->setup ? options->setup : "") &&
		  omr_argv_add_list(command, (const char *const *)serve.at, err);

	omr_argv_free(&serve);
	return ok;
}
