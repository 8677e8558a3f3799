/* The commands that manage a server, running or not. */
#ifndef OMR_SERVER_CLI_KEYS_H
#define OMR_SERVER_CLI_KEYS_H

#include "server/broker/options.h"

extern const struct omr_command omr_key_command, omr_authorize_command, omr_revoke_command,
	omr_sessions_command, omr_health_command;

/* As omr_broker_options_read(), but a failure counts as a wrong command line. */
bool omr_cli_read_options(struct omr_arguments *arguments, struct omr_broker_options *options,
			  struct omr_error *err);
bool omr_cli_load_server_key(const struct omr_static_options *fixed, struct omr_key_pair *keys,
			     struct omr_error *err);

#endif
