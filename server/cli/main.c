/* Parses the command line of omp-remoted, and implements `serve`. */
#include "core/os/file.h"
#include "server/cli/keys.h"
#include "server/daemon/loop.h"

/* Validates the authorised keys file, so that a mistake shows before the first client comes. */
static bool check_authorized(const struct omr_static_options *fixed, const struct omr_key *any,
			     struct omr_error *err)
{
	struct omr_client_name name;

	return !fixed->state.text[0] ||
	       (omr_directory_make(fixed->state.text, err) &&
		omr_authorized_keys_find(fixed->authorized_keys.text, any, &name, err));
}

static bool serve(struct omr_arguments *arguments, struct omr_error *err)
{
	const struct omr_broker_options *options = arguments->options;
	struct omr_key_pair keys;
	bool ok = omr_cli_load_server_key(&options->fixed, &keys, err) &&
		  check_authorized(&options->fixed, &keys.public_key, err) &&
		  omr_broker_serve(arguments, options, &keys, err);

	omr_key_pair_wipe(&keys);
	return ok;
}

static const struct omr_command serve_command = {
	.name = "serve",
	.summary =
		"Offer this machine's devices to authorised clients.\n"
		"When ready it prints the address that clients need. SIGTERM lets sessions finish,\n"
		"SIGINT stops it at once, and SIGHUP reads the configuration again.",
	.options = omr_serve_options,
	.run = serve,
};

static const struct omr_command *const commands[] = {
	&serve_command,
	&omr_key_command,
	&omr_authorize_command,
	&omr_revoke_command,
	&omr_sessions_command,
	&omr_health_command,
	NULL,
};

static bool read_options(struct omr_arguments *arguments, struct omr_error *err)
{
	if (omr_broker_options_read(arguments, arguments->options, err))
		return true;
	arguments->status = OMR_EXIT_USAGE;
	return false;
}

int main(int argc, char **argv)
{
	static struct omr_broker_options options;
	static const struct omr_program program = {
		"omp-remoted", "Runs the OpenMP target regions of programs on other machines.",
		commands, &options, read_options};

	(void)argc;
	return omr_program_run(&program, argv);
}
