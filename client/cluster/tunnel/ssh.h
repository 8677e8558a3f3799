/*
 * Logging in: runs ssh, talks to scripts/login.sh at its other end, uploads the server if need be,
 * and ends with a trunk to the keeper. Without --ssh, the other end is a shell on this machine.
 */
#ifndef OMR_CLIENT_CLUSTER_TUNNEL_SSH_H
#define OMR_CLIENT_CLUSTER_TUNNEL_SSH_H

#include "client/cluster/mux.h"
#include "client/cluster/options.h"
#include "client/cluster/tunnel/bundle.h"
#include "client/cluster/tunnel/terminal.h"
#include "core/os/owner_process.h"
#include "proto/constants.h"

enum omr_ssh_result {
	OMR_SSH_LOGGED_IN,
	OMR_SSH_LOST,	/* another try may do better */
	OMR_SSH_FAILED, /* it would not */
};

struct omr_ssh {
	const struct omr_cluster_options *options;
	const char *host_label; /* for messages */
	struct omr_bundle_name bundle;
	char machine[256]; /* the name of the one that has the keeper, once there is one */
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
 * Has the keeper run with these arguments, or gives up at the deadline. A login that the program
 * does not outlive is abandoned, and one that begins after its end asks no questions.
 */
enum omr_ssh_result omr_ssh_open(struct omr_ssh *login, const omr_argv *arguments,
				 uint64_t deadline, struct omr_error *err);
/* Gives ssh so long to leave by itself. */
void omr_ssh_close(struct omr_ssh *login, uint64_t timeout);

/* omr_mux_wait(), which also looks after ssh and sets `program_gone`. It needs no open login. */
void omr_ssh_wait(struct omr_ssh *login, struct pollfd *listeners, size_t count);

#endif
