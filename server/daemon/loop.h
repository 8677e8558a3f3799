/* Holds the broker and all that it polls. startup.c creates and destroys them; loop.c runs them. */
#ifndef OMR_SERVER_DAEMON_LOOP_H
#define OMR_SERVER_DAEMON_LOOP_H

#include "core/os/owner_process.h"
#include "server/admin/http.h"
#include "server/admin/systemd.h"

struct omr_loop {
	struct omr_broker broker;
	const struct omr_arguments *command_line; /* to read the options again */
	struct omr_owner owner;
	int signals, control; /* descriptors, or -1 */
	struct omr_systemd systemd;
	struct omr_http http;
	omr_poll_list polled;
	omr_shm_list shms;
	uint64_t check_at;
};

/* Runs the server until it stops. Prints its address once it is ready. */
bool omr_broker_serve(const struct omr_arguments *command_line,
		      const struct omr_broker_options *options, const struct omr_key_pair *keys,
		      struct omr_error *err);

/* Runs the loop until a stop is requested, and the sessions and killable workers have ended. */
bool omr_loop_run(struct omr_loop *loop, struct omr_error *err);

#endif
