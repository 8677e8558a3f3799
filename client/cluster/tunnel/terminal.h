/*
 * Lends the user's terminal to ssh, for its prompts.
 *
 * ssh has its own process group, so that it survives a signal to the program's group and can stop
 * the servers. When ssh prompts, job control stops it; only then does it get the terminal.
 */
#ifndef OMR_CLIENT_CLUSTER_TUNNEL_TERMINAL_H
#define OMR_CLIENT_CLUSTER_TUNNEL_TERMINAL_H

#include "client/cluster/child_process.h"

struct omr_terminal {
	int descriptor; /* /dev/tty, opened without blocking, or -1 */
	pid_t program, borrower;
	bool warned;
};

/* Lends the terminal if ssh prompts. Passes Ctrl-C and Ctrl-Z to the program while ssh has it. */
void omr_terminal_service(struct omr_terminal *terminal, const struct omr_child *ssh);
void omr_terminal_take_back(struct omr_terminal *terminal);

/* Returns true if ssh has the terminal, or is stopped while it waits for it. */
bool omr_terminal_is_needed(const struct omr_terminal *terminal, const struct omr_child *ssh);

#endif
