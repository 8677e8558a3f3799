#include "server/broker/options.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/config/config_file.h"
#include "core/util/clock.h"
#include "server/supervisor/device_probe.h"

#define STRINGIFY(value) #value
#define TEXT_OF(value) STRINGIFY(value)
#define DEFAULT_LISTEN "0.0.0.0:" TEXT_OF(OMR_DEFAULT_PORT)

const struct omr_option omr_serve_options[] = {
	OMR_STATE_OPTIONS,
	{"listen", "HOST:PORT",
	 "where to listen (default: " DEFAULT_LISTEN "); port 0 picks a free one"},
	{"backend", "NAME[:COUNT][,...]",
	 "the devices to offer: cuda, hsa, spirv, host (the CPU), or " OMR_ANY_GPUS
	 " for whichever GPUs are found (the default)"},
	{"cache-size", "SIZE",
	 "how much of clients' data to keep on disk, to spare them sending it again (default: "
	 "8GiB); 0 keeps none"},
	{"cache-dir", "DIR", "where to keep it (default: cache in the state folder)"},
	{"metrics", "HOST:PORT", "serve /metrics and /healthz there, to anyone (default: nowhere)"},
	{"resume-for", "TIME", "how long a session outlasts its connection (default: 10m)"},
	{"drain-for", "TIME", "how long sessions may go on after SIGTERM (default: 60s)"},
	{"max-sessions", "COUNT", "the most sessions at once (default: 128)"},
	{"max-sessions-per-key", "COUNT", "the most for one client key (default: 0, for no limit)"},
	OMR_POLICY_OPTIONS,
	{"private", "KEY", "serve only this client key, with a throw-away key and no state folder"},
	{"owner", "PID", "stop when this process ends"},
	{0},
};

_Static_assert(OMR_LENGTH(omr_serve_options) - 1 <= OMR_MAX_OPTIONS, "raise OMR_MAX_OPTIONS");

static const struct omr_config_schema config_schema = {
	omr_serve_options, (const char *const[]){"config", "private", "owner", NULL}};

static const struct omr_broker_options defaults = {
	.fixed.cache_size = UINT64_C(8) << 30,
	.reloadable = {.max_sessions = 128,
		       .resume_time = 600 * OMR_SECOND,
		       .drain_time = 60 * OMR_SECOND},
};

static const char *option_or(const struct omr_arguments *arguments, const char *name,
			     const char *otherwise)
{
	const char *value = omr_option_value(arguments, name);

	return value ? value : otherwise;
}

/* Sets `path` to the option's value, or else to the file `name` in the state directory. */
static bool read_path(const struct omr_arguments *arguments, const char *option,
		      const struct omr_path *state, const char *name, struct omr_path *path,
		      struct omr_error *err)
{
	const char *given = omr_option_value(arguments, option);

	if (given)
		return omr_path_format(path, err, "%s", given);
	return !state->text[0] || !name || omr_path_format(path, err, "%s/%s", state->text, name);
}

static bool read_private(const struct omr_arguments *arguments, struct omr_static_options *fixed,
			 struct omr_error *err)
{
	static const char *const conflicting[] = {"state-dir", "key-file", "authorized-keys"};

	for (size_t i = 0; i < OMR_LENGTH(conflicting); i++)
		if (omr_option_value(arguments, conflicting[i]))
			return omr_fail(err, OMR_ERR_INVALID,
					"--private uses no --%s; drop one of them", conflicting[i]);
	if (omr_option_value(arguments, "cache-size") && !omr_option_value(arguments, "cache-dir"))
		return omr_fail(err, OMR_ERR_INVALID,
				"with --private, --cache-size needs --cache-dir");
	return omr_key_parse(omr_option_value(arguments, "private"), &fixed->only_key, err);
}

static bool read_state(const struct omr_arguments *arguments, struct omr_static_options *fixed,
		       struct omr_error *err)
{
	bool system =
		arguments->config_path && strcmp(arguments->config_path, OMR_SYSTEM_CONFIG) == 0;
	const char *given = option_or(arguments, "state-dir", system ? OMR_SYSTEM_STATE : NULL);

	if (omr_option_value(arguments, "private"))
		return read_private(arguments, fixed, err);
	return given ? omr_path_format(&fixed->state, err, "%s", given)
		     : omr_path_xdg("XDG_STATE_HOME", ".local/state", &fixed->state, err);
}

static bool read_endpoint(const struct omr_arguments *arguments, const char *name,
			  const char *otherwise, struct omr_endpoint *endpoint,
			  struct omr_error *err)
{
	const char *text = option_or(arguments, name, otherwise);

	return !text || omr_endpoint_parse(text, endpoint, err) ||
	       omr_option_add_context(arguments, name, err);
}

static bool read_static(const struct omr_arguments *arguments, struct omr_static_options *fixed,
			struct omr_error *err)
{
	const char *backends = option_or(arguments, "backend", OMR_ANY_GPUS);
	const char *metrics = omr_option_value(arguments, "metrics");

	if ((size_t)snprintf(fixed->backends, sizeof(fixed->backends), "%s", backends) >=
	    sizeof(fixed->backends))
		return omr_option_fail(arguments, "backend", "name each back end once", err);
	if (metrics && !strchr(metrics + strcspn(metrics, "]:"), ':'))
		return omr_option_fail(arguments, "metrics",
				       "give HOST:PORT, such as 127.0.0.1:9745", err);
	return read_state(arguments, fixed, err) &&
	       read_path(arguments, "key-file", &fixed->state, NULL, &fixed->key_file, err) &&
	       read_path(arguments, "authorized-keys", &fixed->state, "authorized_keys",
			 &fixed->authorized_keys, err) &&
	       read_path(arguments, "cache-dir", &fixed->state, "cache", &fixed->cache, err) &&
	       omr_option_size(arguments, "cache-size", &fixed->cache_size, err) &&
	       read_endpoint(arguments, "listen", DEFAULT_LISTEN, &fixed->listen, err) &&
	       read_endpoint(arguments, "metrics", NULL, &fixed->metrics, err) &&
	       omr_option_number(arguments, "owner", &fixed->owner, err);
}

static bool read_reloadable(const struct omr_arguments *arguments,
			    const struct omr_static_options *fixed,
			    struct omr_reloadable_options *reloadable, struct omr_error *err)
{
	reloadable->policy.serves_others = fixed->state.text[0];
	reloadable->policy.secrets.cache = fixed->cache;
	return read_path(arguments, "key-file", &fixed->state, "key",
			 &reloadable->policy.secrets.key, err) &&
	       omr_policy_read(arguments, &reloadable->policy, err) &&
	       omr_option_duration(arguments, "resume-for", &reloadable->resume_time, err) &&
	       omr_option_duration(arguments, "drain-for", &reloadable->drain_time, err) &&
	       omr_option_number(arguments, "max-sessions-per-key",
				 &reloadable->max_sessions_per_key, err) &&
	       omr_option_number(arguments, "max-sessions", &reloadable->max_sessions, err) &&
	       (reloadable->max_sessions ||
		omr_option_fail(arguments, "max-sessions", "give 1 or more", err));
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
static bool read_system_config(const struct omr_arguments *command_line, struct omr_config *config,
			       bool *applies, struct omr_error *err)
{
	const char *given = omr_option_value(command_line, "state-dir"), *state = NULL;
	bool ok;

	*applies = false;
	if (omr_option_value(command_line, "private") || access(OMR_SYSTEM_CONFIG, F_OK))
		return true;
	ok = omr_config_read(config, OMR_SYSTEM_CONFIG, &config_schema, err);
	if (!ok || !(state = omr_config_value(config, "state-dir")))
		state = OMR_SYSTEM_STATE;
	*applies = may_manage(state) && (!given || same_dir(given, state));
	if (ok && !*applies)
		omr_config_free(config);
	return ok || !*applies;
}

bool omr_broker_options_read(const struct omr_arguments *command_line,
			     struct omr_broker_options *options, struct omr_error *err)
{
	const char *path = omr_option_value(command_line, "config");
	struct omr_arguments arguments = *command_line;
	struct omr_config config;
	bool configured = true, ok;

	if (path ? !omr_config_read(&config, path, &config_schema, err)
		 : !read_system_config(command_line, &config, &configured, err))
		return false;
	*options = defaults;
	if (configured) {
		options->config = config.file.path;
		omr_config_apply(&config, &arguments);
	}
	ok = read_static(&arguments, &options->fixed, err) &&
	     read_reloadable(&arguments, &options->fixed, &options->reloadable, err);
	if (configured)
		omr_config_free(&config);
	return ok;
}

static bool same_endpoint(const struct omr_endpoint *a, const struct omr_endpoint *b)
{
	return strcmp(a->host, b->host) == 0 && a->port == b->port;
}

const char *omr_static_options_difference(const struct omr_static_options *a,
					  const struct omr_static_options *b)
{
	const struct {
		const char *option;
		bool same;
	} parts[] = {
		{"state-dir", strcmp(a->state.text, b->state.text) == 0},
		{"key-file", strcmp(a->key_file.text, b->key_file.text) == 0},
		{"authorized-keys", strcmp(a->authorized_keys.text, b->authorized_keys.text) == 0},
		{"cache-dir", strcmp(a->cache.text, b->cache.text) == 0},
		{"cache-size", a->cache_size == b->cache_size},
		{"backend", strcmp(a->backends, b->backends) == 0},
		{"listen", same_endpoint(&a->listen, &b->listen)},
		{"metrics", same_endpoint(&a->metrics, &b->metrics)},
	};

	for (size_t i = 0; i < OMR_LENGTH(parts); i++)
		if (!parts[i].same)
			return parts[i].option;
	return NULL;
}
