/*
 * Logs in: runs ssh, drives scripts/login.sh at its other end, uploads the server if necessary, and
 * leaves a multiplexer open to the login agent. Without --ssh, a local shell takes ssh's place.
 */
#ifndef OMR_CLIENT_CLUSTER_TUNNEL_SSH_H
#define OMR_CLIENT_CLUSTER_TUNNEL_SSH_H

#include "client/cluster/mux.h"
#include "client/cluster/options.h"
#include "client/cluster/tunnel/terminal.h"
#include "core/os/owner_process.h"
#include "proto/constants.h"

enum omr_ssh_result {
	OMR_SSH_LOGGED_IN,
	OMR_SSH_LOST,	/* the connection failed; another attempt may succeed */
	OMR_SSH_FAILED, /* another attempt would fail in the same way */
};

struct omr_ssh {
	const struct omr_cluster_options *options;
	const char *host_label; /* names the login host in messages */
	char bundle[33];	/* a hash of the files that a node needs to run the server */
	char machine[256];	/* the host name where the login agent runs, once it does */
	struct omr_mux mux;
	struct omr_child ssh;
	struct omr_buffer stderr_buffer;
	char last_stderr_line[256];
	struct omr_terminal terminal;
	int signals;
	struct omr_owner program;
	bool program_gone;
};

bool omr_ssh_init(struct omr_ssh *login, const struct omr_cluster_options *options, pid_t program,
		  struct omr_error *err);

/*
 * Logs in and runs the login agent with `arguments`, or gives up at the deadline. Also gives up if
 * the program ends meanwhile. A login that begins after the program's end gives up if ssh prompts.
 */
enum omr_ssh_result omr_ssh_open(struct omr_ssh *login, const omr_argv *arguments,
				 uint64_t deadline, struct omr_error *err);
/* Closes the multiplexer, and terminates ssh unless it exits within `timeout`. */
void omr_ssh_close(struct omr_ssh *login, uint64_t timeout);

/* Calls omr_mux_wait(), forwards ssh's stderr and sets `program_gone`. Needs no open login. */
void omr_ssh_wait(struct omr_ssh *login, struct pollfd *listeners, size_t count);

#endif
