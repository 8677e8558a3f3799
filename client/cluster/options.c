#include "client/cluster/options.h"

#include <stdio.h>

#include "core/util/clock.h"

static const struct omr_option table[] = {OMR_CLUSTER_OPTIONS};

static bool check_quotes(const char *text, struct omr_error *err)
{
	omr_argv words = {0};
	bool ok = !text || omr_argv_split(&words, text, err);

	omr_argv_free(&words);
	return ok;
}

bool omr_cluster_options_read(const struct omr_arguments *arguments,
			      struct omr_cluster_options *options, struct omr_error *err)
{
	*options = (struct omr_cluster_options){
		.host = omr_option_value(arguments, "ssh"),
		.slurm = omr_option_value(arguments, "slurm"),
		.backend = omr_option_value(arguments, "backend"),
		.serve = omr_option_value(arguments, "serve-options"),
		.directory = omr_option_value(arguments, "remote-dir"),
		.resume_for = 600 * OMR_SECOND,
	};
	for (size_t i = 0; i < OMR_LENGTH(table); i++)
		if (!options->host && !options->slurm && omr_option_value(arguments, table[i].name))
			return omr_fail(err, OMR_ERR_INVALID, "--%s needs --ssh or --slurm",
					table[i].name);
	if (options->host && options->host[0] == '-')
		return omr_option_fail(arguments, "ssh",
				       "give a host, and put ssh's options in ~/.ssh/config or "
				       "LIBOMPTARGET_REMOTE_SSH",
				       err);
	return check_quotes(options->slurm, err) && check_quotes(options->serve, err) &&
	       omr_option_duration(arguments, "resume-for", &options->resume_for, err);
}

bool omr_cluster_options_pass(const struct omr_arguments *arguments, omr_argv *command,
			      struct omr_error *err)
{
	for (size_t i = 0; i < OMR_LENGTH(table); i++) {
		const char *value = omr_option_value(arguments, table[i].name);
		char option[32];

		snprintf(option, sizeof(option), "--%s", table[i].name);
		if (value && !omr_argv_add(command, err, option, value))
			return false;
	}
	return true;
}
