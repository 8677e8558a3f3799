/* Reads the server's options. The command line takes precedence over the configuration file. */
#ifndef OMR_SERVER_BROKER_OPTIONS_H
#define OMR_SERVER_BROKER_OPTIONS_H

#include <sys/types.h>

#include "core/config/command.h"
#include "core/config/endpoint.h"
#include "core/config/keys.h"
#include "core/os/path.h"
#include "server/common/policy.h"

/* The tables of options for `serve`, for `sessions`, and for every other command. */
extern const struct omr_option omr_serve_options[], omr_sessions_options[], omr_state_options[];

/* Holds all of the server's options. A path that is not set is empty. */
struct omr_broker_options {
	struct omr_path config;
	bool json;    /* for `sessions` */
	uint64_t end; /* for `sessions` */

	/* The static options cannot change while the server runs. */
	struct omr_static_options {
		struct omr_path state, key_file, authorized_keys;
		struct omr_key only_key; /* a private server's one client; it has no `state` */
		struct omr_path cache;
		uint64_t cache_size;
		char backends[512];
		struct omr_endpoint listen, metrics; /* `metrics` has no host if it is off */
		uint64_t owner;			     /* the pid given to --owner, or 0 */
	} fixed;

	/* The reloadable options are read again on SIGHUP. */
	struct omr_reloadable_options {
		struct omr_policy policy;
		uint64_t max_sessions, max_sessions_per_key; /* a per-key limit of 0 means none */
		uint64_t resume_time, drain_time;
	} reloadable;
};

/* Reads any command's options. An option that the command does not take is zero, except a path. */
bool omr_broker_options_read(const struct omr_arguments *command_line,
			     struct omr_broker_options *options, struct omr_error *err);

#endif
