/* The broker with all that it waits on. serve.c sets that up and takes it down; loop.c runs it. */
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
	uint64_t check_at;
};

/* Prints the server's address when it is ready, and returns when it has stopped. */
bool omr_broker_serve(const struct omr_arguments *command_line,
		      const struct omr_broker_options *options, const struct omr_key_pair *keys,
		      struct omr_error *err);

/* Returns once the broker has been told to stop, and all has gone that it can end. */
bool omr_loop_run(struct omr_loop *loop, struct omr_error *err);

#endif
