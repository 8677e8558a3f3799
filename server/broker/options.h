/* What the admin has told the server: the command line, and then the configuration file. */
#ifndef OMR_SERVER_BROKER_OPTIONS_H
#define OMR_SERVER_BROKER_OPTIONS_H

#include <sys/types.h>

#include "core/config/endpoint.h"
#include "core/config/keys.h"
#include "core/os/path.h"
#include "server/common/policy.h"

#define OMR_SYSTEM_CONFIG "/etc/omp-remote/server.conf"
#define OMR_SYSTEM_STATE "/var/lib/omp-remote"

/* Rows that every command's table has. */
/* clang-format off */
#define OMR_STATE_OPTIONS                                                                          \
	{"config", "FILE",                                                                         \
	 "read further options from this file (default: " OMR_SYSTEM_CONFIG ", for root and for "  \
	 "the owner of its state folder)"},                             \
	{"state-dir", "DIR",                                                                       \
	 "where the server's key and the authorised keys are (default: omp-remote in "             \
	 "$XDG_STATE_HOME or ~/.local/state)"},                                                    \
	{"key-file", "FILE", "take the server's secret key from here instead"},                    \
	{"authorized-keys", "FILE", "keep the authorised keys here instead"}
/* clang-format on */

extern const struct omr_option omr_serve_options[];

/* A path is empty where there is none. */
struct omr_broker_options {
	struct omr_path config;

	/* These hold until the server stops. */
	struct omr_static_options {
		struct omr_path state, key_file, authorized_keys;
		struct omr_key only_key; /* of a private server, which has no state */
		struct omr_path cache;
		uint64_t cache_size;
		char backends[512];
		struct omr_endpoint listen, metrics; /* the host of the second may be empty */
		uint64_t owner;			     /* a process, or 0 */
	} fixed;

	/* These are read again on SIGHUP. */
	struct omr_reloadable_options {
		struct omr_policy policy;
		uint64_t max_sessions, max_sessions_per_key; /* the second may be 0 */
		uint64_t resume_time, drain_time;
	} reloadable;
};

/* For any command. What it has no option for gets the default. */
bool omr_broker_options_read(const struct omr_arguments *command_line,
			     struct omr_broker_options *options, struct omr_error *err);
/* The name of an option that differs, or NULL. */
const char *omr_static_options_difference(const struct omr_static_options *a,
					  const struct omr_static_options *b);

#endif
