#include "server/broker/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/config/config_file.h"
#include "proto/constants.h"
#include "server/supervisor/device_probe.h"

#define SYSTEM_CONFIG "/etc/omp-remote/server.conf"
#define SYSTEM_STATE "/var/lib/omp-remote"
#define SMALLEST_REQUEST_LIMIT 1024

#define STRINGIFY(value) #value
#define TEXT_OF(value) STRINGIFY(value)

#define OFFSET(member) offsetof(struct omr_broker_options, member)
#define FIELD(scope, member) OMR_OPTION_FIELD(scope, struct omr_broker_options, member)
#define COMMAND_LINE(member) FIELD(OMR_OPTION_COMMAND_LINE, member)
#define STATIC(member) FIELD(OMR_OPTION_STATIC, fixed.member)
#define RELOADABLE(member) FIELD(OMR_OPTION_RELOADABLE, reloadable.member)

static bool parse_backends(const struct omr_option_value *value, void *field, struct omr_error *err)
{
	return (size_t)snprintf(field, value->option->size, "%s", value->text) <
		       value->option->size ||
	       omr_option_fail(value, "name each backend once", err);
}

static bool parse_metrics(const struct omr_option_value *value, void *field, struct omr_error *err)
{
	if (!strchr(value->text + strcspn(value->text, "]:"), ':'))
		return omr_option_fail(value, "give HOST:PORT, such as 127.0.0.1:9745", err);
	return omr_option_endpoint(value, field, err);
}

static bool parse_positive(const struct omr_option_value *value, void *field, struct omr_error *err)
{
	return omr_option_number(value, field, err) &&
	       (*(uint64_t *)field || omr_option_fail(value, "give 1 or more", err));
}

static bool parse_request_size(const struct omr_option_value *value, void *field,
			       struct omr_error *err)
{
	uint64_t *size = field;

	return omr_option_size(value, size, err) &&
	       ((*size >= SMALLEST_REQUEST_LIMIT && *size <= OMR_MAX_RECORD) ||
		omr_option_fail(value, "give a size from 1KiB to 64MiB", err));
}

static bool parse_sandbox(const struct omr_option_value *value, void *field, struct omr_error *err)
{
	bool *best_effort = field;

	*best_effort = strcmp(value->text, "best-effort") == 0;
	return *best_effort || strcmp(value->text, "required") == 0 ||
	       omr_option_fail(value, "give required or best-effort", err);
}

static bool parse_valgrind(const struct omr_option_value *value, void *field, struct omr_error *err)
{
	return (size_t)snprintf(field, value->option->size, "%s", value->text) <
		       value->option->size ||
	       omr_option_fail(value, "give a shorter command", err);
}

static bool parse_allow_rules(const struct omr_option_value *value, void *field,
			      struct omr_error *err)
{
	const char *remedy = omr_allow_rules_check(value->text);

	snprintf(field, value->option->size, "%s", value->text);
	return !remedy || omr_option_fail(value, remedy, err);
}

static bool parse_key(const struct omr_option_value *value, void *field, struct omr_error *err)
{
	return omr_key_parse(value->text, field, err);
}

/* clang-format off */
#define STATE_OPTIONS \
	{"config", "FILE", omr_option_path, COMMAND_LINE(config), NULL, \
	 "read further options from this file (default: " SYSTEM_CONFIG ", for root and for the " \
	 "owner of its state directory)"}, \
	{"state-dir", "DIR", omr_option_path, STATIC(state), NULL, \
	 "where the server's key and the authorised keys are (default: omp-remote in " \
	 "$XDG_STATE_HOME or ~/.local/state)"}, \
	{"key-file", "FILE", omr_option_path, STATIC(key_file), NULL, \
	 "take the server's secret key from here instead"}, \
	{"authorized-keys", "FILE", omr_option_path, STATIC(authorized_keys), NULL, \
	 "keep the authorised keys here instead"}
/* clang-format on */

const struct omr_option omr_state_options[] = {STATE_OPTIONS, {0}};

const struct omr_option omr_sessions_options[] = {
	STATE_OPTIONS,
	{"json", NULL, omr_option_flag, COMMAND_LINE(json), NULL, "print JSON"},
	{"end", "SESSION", omr_option_number, COMMAND_LINE(end), NULL,
	 "end the session of this number"},
	{0},
};

const struct omr_option omr_serve_options[] = {
	STATE_OPTIONS,
	{"listen", "HOST:PORT", omr_option_endpoint, STATIC(listen),
	 "0.0.0.0:" TEXT_OF(OMR_DEFAULT_PORT),
	 "where to listen (default: %s); port 0 picks a free one"},
	{"backend", "NAME[:COUNT][,...]", parse_backends, STATIC(backends), OMR_ANY_GPUS,
	 "the devices to offer: cuda, hsa, spirv, host (the CPU), or %s for whichever GPUs are "
	 "found (the default)"},
	{"cache-size", "SIZE", omr_option_size, STATIC(cache_size), "8GiB",
	 "how much of clients' data to keep on disk, to spare them sending it again (default: %s); "
	 "0 keeps none"},
	{"cache-dir", "DIR", omr_option_path, STATIC(cache), NULL,
	 "where to keep it (default: cache in the state directory)"},
	{"metrics", "HOST:PORT", parse_metrics, STATIC(metrics), NULL,
	 "serve /metrics and /healthz there, to anyone (default: nowhere)"},
	{"resume-for", "TIME", omr_option_duration, RELOADABLE(resume_time), OMR_DEFAULT_RESUME_FOR,
	 "how long a session outlasts its connection (default: %s)"},
	{"drain-for", "TIME", omr_option_duration, RELOADABLE(drain_time), "60s",
	 "how long sessions may go on after SIGTERM (default: %s)"},
	{"max-sessions", "COUNT", parse_positive, RELOADABLE(max_sessions), "128",
	 "the most sessions at once (default: %s)"},
	{"max-sessions-per-key", "COUNT", omr_option_number, RELOADABLE(max_sessions_per_key), "0",
	 "the most for one client key (default: %s, for no limit)"},
	{"memory-limit", "SIZE", omr_option_size, RELOADABLE(policy.limits.memory), NULL,
	 "how much of a device's memory one session may have (default: all of it)"},
	{"kernel-timeout", "SECONDS", omr_option_duration,
	 RELOADABLE(policy.limits.kernel_nanoseconds), "0",
	 "end a session if one of its kernels runs for longer (default: %s, for never)"},
	{"max-request-size", "SIZE", parse_request_size, RELOADABLE(policy.limits.request_size),
	 "64MiB", "the largest request, not counting its data (default and most: %s)"},
	{"max-image-size", "SIZE", omr_option_size, RELOADABLE(policy.limits.image_size), "1GiB",
	 "the largest device image (default: %s)"},
	{"max-map-items", "COUNT", omr_option_number, RELOADABLE(policy.limits.map_items),
	 "4000000", "the most map items in one construct (default: %s)"},
	{"max-output-buffer", "SIZE", omr_option_size, RELOADABLE(policy.limits.output_size),
	 "64MiB", "how much of a kernel's output may wait on the server (default: %s)"},
	{"sandbox", "MODE", parse_sandbox, RELOADABLE(policy.best_effort), "required",
	 "`%s` (the default), or `best-effort` to serve even where Linux cannot confine clients' code"},
	{"sandbox-allow", "BACKEND:WHAT[,...]", parse_allow_rules, RELOADABLE(policy.allow_rules),
	 NULL,
	 "relax a backend's sandbox; WHAT is a system call, read=PATH, write=PATH, env=VARIABLE or all"},
	{"private", "KEY", parse_key, COMMAND_LINE(fixed.only_key), NULL,
	 "serve only this client key, with a throw-away key and no state directory"},
	{"owner", "PID", omr_option_number, COMMAND_LINE(fixed.owner), NULL,
	 "stop when this process ends"},
	{"debug", NULL, omr_option_flag, COMMAND_LINE(reloadable.policy.debugs), NULL,
	 "with --private: let a debugger attach to kernels, as `omp-remote run --debug` does"},
	{"valgrind", "'COMMAND'", parse_valgrind, COMMAND_LINE(reloadable.policy.valgrind), NULL,
	 "with --debug: run kernels under this valgrind, with any options"},
	{0},
};

/* A debugged worker has no sandbox, so only its own user may reach it. */
static bool check_debug(const struct omr_broker_options *options, bool is_private,
			struct omr_error *err)
{
	const struct omr_policy *policy = &options->reloadable.policy;

	if (!policy->debugs)
		return !policy->valgrind[0] ||
		       omr_fail(err, OMR_ERR_INVALID, "--valgrind needs --debug");
	return (is_private && strcmp(options->fixed.listen.host, "127.0.0.1") == 0) ||
	       omr_fail(err, OMR_ERR_INVALID,
			"--debug is only for a --private server that listens on 127.0.0.1; use "
			"`omp-remote run --debug`");
}

static bool check_private(const struct omr_static_options *fixed, bool has_cache_size,
			  struct omr_error *err)
{
	const char *conflict = fixed->state.text[0]		? "state-dir"
			       : fixed->key_file.text[0]	? "key-file"
			       : fixed->authorized_keys.text[0] ? "authorized-keys"
								: NULL;

	if (conflict)
		return omr_fail(err, OMR_ERR_INVALID, "--private uses no --%s; drop one of them",
				conflict);
	return !has_cache_size || fixed->cache.text[0] ||
	       omr_fail(err, OMR_ERR_INVALID, "with --private, --cache-size needs --cache-dir");
}

/* Sets an empty `path` to the file `name` in the state directory, if there is such a directory. */
static bool default_path(struct omr_path *path, const struct omr_path *state, const char *name,
			 struct omr_error *err)
{
	return path->text[0] || !state->text[0] ||
	       omr_path_format(path, err, "%s/%s", state->text, name);
}

static bool default_state(struct omr_broker_options *options, struct omr_error *err)
{
	struct omr_path *state = &options->fixed.state;

	if (state->text[0])
		return true;
	if (strcmp(options->config.text, SYSTEM_CONFIG) == 0)
		return omr_path_format(state, err, SYSTEM_STATE);
	return omr_path_xdg("XDG_STATE_HOME", ".local/state", state, err);
}

static bool default_allow_rules(struct omr_policy *policy, struct omr_error *err)
{
	const char *text = getenv(OMR_SANDBOX_ALLOW_VARIABLE), *remedy;

	if (!text || policy->allow_rules[0])
		return true;
	snprintf(policy->allow_rules, sizeof(policy->allow_rules), "%s", text);
	remedy = omr_allow_rules_check(text);
	return !remedy || omr_fail(err, OMR_ERR_INVALID,
				   OMR_SANDBOX_ALLOW_VARIABLE " is '%.500s'; %s", text, remedy);
}

/* Fills in what follows from the state directory and the environment. */
static bool derive(struct omr_static_options *fixed, struct omr_policy *policy,
		   struct omr_error *err)
{
	if (!default_path(&fixed->authorized_keys, &fixed->state, "authorized_keys", err) ||
	    !default_path(&fixed->cache, &fixed->state, "cache", err))
		return false;
	policy->serves_others = fixed->state.text[0];
	policy->secrets.key = fixed->key_file;
	policy->secrets.cache = fixed->cache;
	return default_path(&policy->secrets.key, &fixed->state, "key", err) &&
	       default_allow_rules(policy, err);
}

static bool may_manage(const char *state)
{
	struct stat status;

	return geteuid() == 0 || (stat(state, &status) == 0 && status.st_uid == geteuid());
}

static bool same_dir(const char *a, const char *b)
{
	struct stat first, second;

	return strcmp(a, b) == 0 ||
	       (stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
		first.st_ino == second.st_ino);
}

/* Reads the system's configuration if it applies, which it must not to a user's own server. */
static bool read_system_config(struct omr_config *config, const char *given_state,
			       struct omr_error *err)
{
	const struct omr_option_value *value;
	const char *state;
	bool ok;

	if (access(SYSTEM_CONFIG, F_OK))
		return true;
	ok = omr_config_read(config, SYSTEM_CONFIG, omr_serve_options, err);
	value = ok ? omr_option_given(&config->values, OFFSET(fixed.state)) : NULL;
	state = value ? value->text : SYSTEM_STATE;
	if (may_manage(state) && (!given_state[0] || same_dir(given_state, state)))
		return ok;
	omr_config_free(config);
	return true;
}

bool omr_broker_options_read(const struct omr_arguments *command_line,
			     struct omr_broker_options *options, struct omr_error *err)
{
	const omr_option_values *values = &command_line->values;
	bool is_private = omr_option_given(values, OFFSET(fixed.only_key)), has_cache_size, ok;
	struct omr_config config = {.file.lock = -1};

	memset(options, 0, sizeof(*options));
	if (!omr_options_parse(command_line->command->options, values, options, err))
		return false;
	if (options->config.text[0])
		ok = omr_config_read(&config, options->config.text, omr_serve_options, err);
	else
		ok = is_private || read_system_config(&config, options->fixed.state.text, err);
	ok = ok && omr_config_apply(&config, command_line, options, err);
	options->config = config.file.path;
	has_cache_size = omr_option_given(values, OFFSET(fixed.cache_size)) ||
			 omr_option_given(&config.values, OFFSET(fixed.cache_size));
	omr_config_free(&config);
	return ok && check_debug(options, is_private, err) &&
	       (is_private ? check_private(&options->fixed, has_cache_size, err)
			   : default_state(options, err)) &&
	       derive(&options->fixed, &options->reloadable.policy, err);
}
