/* omp-remoted: the server's command line. */
#include <stdio.h>

#include "core/command.h"
#include "core/files.h"
#include "core/text.h"
#include "server/broker/broker.h"

#define STRINGIFY(value) #value
#define TEXT_OF(value) STRINGIFY(value)
#define DEFAULT_LISTEN "0.0.0.0:" TEXT_OF(OMR_DEFAULT_PORT)
#define DEFAULT_CACHE_SIZE "8GiB"
#define STATE_OPTION                                                                   \
	{"state-dir", "DIR",                                                           \
	 "where the server's key and the authorised keys are (default: omp-remote in " \
	 "$XDG_STATE_HOME or ~/.local/state)"}

static const struct omr_option state_options[] = {STATE_OPTION, {0}};

static const struct omr_option serve_options[] = {
	STATE_OPTION,
	{"listen", "HOST:PORT",
	 "where to listen (default: " DEFAULT_LISTEN "); port 0 picks a free one"},
	{"backend", "NAME[:COUNT][,...]",
	 "the devices to offer: cuda, hsa, host (the CPU), or " OMR_ANY_GPUS
	 " for whichever GPUs are found (the default)"},
	{"cache-size", "SIZE",
	 "how much of clients' data to keep on disk, to spare them sending it again (default: " DEFAULT_CACHE_SIZE
	 "); 0 keeps none"},
	{"cache-dir", "DIR", "where to keep it (default: cache in the state folder)"},
	OMR_POLICY_OPTIONS,
	{"private", "KEY", "serve only this client key, with a throw-away key and no state folder"},
	{"owner", "PID", "stop when this process ends"},
	{0},
};

static const char *option_or(const struct omr_arguments *arguments, const char *name,
			     const char *otherwise)
{
	const char *value = omr_option_value(arguments, name);

	return value ? value : otherwise;
}

static bool find_state(const struct omr_arguments *arguments, struct omr_path *state,
		       struct omr_error *err)
{
	const char *given = omr_option_value(arguments, "state-dir");

	return given ? omr_path_format(state, err, "%s", given)
		     : omr_path_xdg("XDG_STATE_HOME", ".local/state", state, err);
}

static bool run_key(struct omr_arguments *arguments, struct omr_error *err)
{
	struct omr_key_pair keys;
	struct omr_path state;

	if (!find_state(arguments, &state, err) || !omr_key_pair_load(state.text, &keys, err))
		return false;
	puts(omr_key_text(&keys.public_key).text);
	omr_key_pair_wipe(&keys);
	return true;
}

static bool run_authorize(struct omr_arguments *arguments, struct omr_error *err)
{
	struct omr_path state;
	struct omr_key key;

	return find_state(arguments, &state, err) &&
	       omr_key_parse(arguments->operands[0], &key, err) &&
	       omr_authorized_add(state.text, &key, arguments->operands[1], err);
}

static bool run_revoke(struct omr_arguments *arguments, struct omr_error *err)
{
	struct omr_path state;

	return find_state(arguments, &state, err) &&
	       omr_authorized_remove(state.text, arguments->operands[0], err);
}

static bool choose_keys(const struct omr_arguments *arguments, struct omr_path *state,
			struct omr_broker_options *options, struct omr_error *err)
{
	const char *only_key = omr_option_value(arguments, "private");
	struct omr_client_name nobody;

	if (only_key && omr_option_value(arguments, "state-dir"))
		return omr_fail(err, OMR_INVALID,
				"--private uses no --state-dir; drop one of them");
	if (only_key)
		return omr_key_parse(only_key, &options->gate.only_key, err) &&
		       omr_key_pair_generate(&options->keys, err);
	options->gate.state = state->text;
	/* The search finds any mistake in the file now, rather than at the first client. */
	return find_state(arguments, state, err) &&
	       omr_key_pair_load(state->text, &options->keys, err) &&
	       omr_authorized_find(state->text, &options->keys.public_key, &nobody, err);
}

/* A private server has no state folder, and so no cache unless it is given one. */
static bool choose_cache(const struct omr_arguments *arguments, struct omr_path *folder,
			 struct omr_broker_options *options, struct omr_error *err)
{
	const char *size = option_or(arguments, "cache-size", DEFAULT_CACHE_SIZE);

	if (!omr_parse_size(size, &options->cache_size) || options->cache_size > INT64_MAX)
		return omr_fail(err, OMR_INVALID,
				"--cache-size is '%s'; give a size such as 500M or 20GiB, or 0",
				size);
	options->cache_folder = omr_option_value(arguments, "cache-dir");
	if (options->cache_folder)
		return true;
	if (!options->gate.state) {
		options->cache_size = 0;
		return !omr_option_value(arguments, "cache-size") ||
		       omr_fail(err, OMR_INVALID, "with --private, --cache-size needs --cache-dir");
	}
	options->cache_folder = folder->text;
	return omr_path_format(folder, err, "%s/cache", options->gate.state);
}

static bool run_serve(struct omr_arguments *arguments, struct omr_error *err)
{
	struct omr_broker_options options = {
		.backends = option_or(arguments, "backend", OMR_ANY_GPUS),
	};
	const char *owner = option_or(arguments, "owner", "0");
	struct omr_path state, cache;
	uint64_t pid;
	bool ok;

	if (!omr_parse_number(owner, INT32_MAX, &pid))
		return omr_fail(err, OMR_INVALID, "--owner needs a process id, not '%s'", owner);
	options.owner = (pid_t)pid;
	ok = omr_endpoint_parse(option_or(arguments, "listen", DEFAULT_LISTEN), &options.listen,
				err) &&
	     omr_policy_read(arguments, &options.policy, err) && choose_keys(arguments, &state, &options, err) &&
	     choose_cache(arguments, &cache, &options, err) && omr_broker_serve(&options, err);
	omr_key_pair_wipe(&options.keys);
	return ok;
}

static const struct omr_command *const commands[] = {
	&(const struct omr_command){
		.name = "serve",
		.summary = "Offer this machine's devices to authorised clients.\n"
			   "When ready it prints the address that clients need. SIGTERM stops it.",
		.options = serve_options,
		.run = run_serve,
	},
	&(const struct omr_command){
		.name = "key",
		.summary = "Print the server's public key, which is made on first use.",
		.options = state_options,
		.run = run_key,
	},
	&(const struct omr_command){
		.name = "authorize",
		.operands = "KEY NAME",
		.operand_count = 2,
		.summary = "Let a client in, at once.\n"
			   "KEY is what `omp-remote key` prints for them; NAME is for the log.",
		.options = state_options,
		.run = run_authorize,
	},
	&(const struct omr_command){
		.name = "revoke",
		.operands = "NAME",
		.operand_count = 1,
		.summary = "Refuse new sessions to every key of that name.",
		.options = state_options,
		.run = run_revoke,
	},
	NULL,
};

int main(int argc, char **argv)
{
	static const struct omr_program program = {
		"omp-remoted", "Runs the OpenMP target regions of programs on other machines.",
		commands};

	(void)argc;
	return omr_program_run(&program, argv);
}
