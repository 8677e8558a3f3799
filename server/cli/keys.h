/* Declares the commands that manage a server, and what they share with `serve`. */
#ifndef OMR_SERVER_CLI_KEYS_H
#define OMR_SERVER_CLI_KEYS_H

#include "server/broker/options.h"

extern const struct omr_command omr_key_command, omr_authorize_command, omr_revoke_command,
	omr_sessions_command, omr_health_command;

/* Loads the key from --key-file or the state directory, or generates one for a private server. */
bool omr_cli_load_server_key(const struct omr_static_options *fixed, struct omr_key_pair *keys,
			     struct omr_error *err);

#endif
