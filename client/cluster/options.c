#include "client/cluster/options.h"

#include "core/util/text.h"

static const struct omr_option table[] = {OMR_CLUSTER_OPTIONS, OMR_ON_NODE_OPTION};

static bool check_quotes(const char *text, struct omr_error *err)
{
	omr_argv words = {0};
	bool ok = !text || omr_argv_split(&words, text, err);

	omr_argv_free(&words);
	return ok;
}

bool omr_cluster_options_check(const struct omr_arguments *arguments, struct omr_error *err)
{
	const struct omr_cluster_options *options = arguments->options;
	const struct omr_option_value *host =
		omr_option_given(&arguments->values, offsetof(struct omr_cluster_options, host));

	for (size_t i = 0; !host && !options->slurm && i < OMR_LENGTH(table); i++)
		if (omr_option_given(&arguments->values, table[i].offset))
			return omr_fail(err, OMR_ERR_INVALID, "--%s needs --ssh or --slurm",
					table[i].name);
	if (host && host->text[0] == '-')
		return omr_option_fail(host,
				       "give a host, and put ssh's options in ~/.ssh/config or "
				       "LIBOMPTARGET_REMOTE_SSH",
				       err);
	return check_quotes(options->slurm, err) && check_quotes(options->serve, err);
}

bool omr_cluster_options_pass(const struct omr_arguments *arguments, omr_argv *command,
			      struct omr_error *err)
{
	for (size_t i = 0; i < OMR_LENGTH(table); i++) {
		const struct omr_option_value *value =
			omr_option_given(&arguments->values, table[i].offset);
		struct omr_text option = omr_text_format("--%s", table[i].name);

		if (value && !omr_argv_add(command, err, option.text,
					   table[i].placeholder ? value->text : NULL))
			return false;
	}
	return true;
}
