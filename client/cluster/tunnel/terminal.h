/*
 * Lending the user's terminal to ssh, for its prompts.
 *
 * ssh has a process group of its own, so that a signal to the program's job leaves it to clear
 * up. When it has a question, job control stops it; only then is it given the terminal.
 */
#ifndef OMR_CLIENT_CLUSTER_TUNNEL_TERMINAL_H
#define OMR_CLIENT_CLUSTER_TUNNEL_TERMINAL_H

#include "client/cluster/child_process.h"

struct omr_terminal {
	int descriptor; /* or -1 */
	pid_t program, borrower;
	bool warned;
};

void omr_terminal_open(struct omr_terminal *terminal, pid_t program);

/* Lends it if ssh asks, and passes Ctrl-C and Ctrl-Z on to the program while ssh has it. */
void omr_terminal_service(struct omr_terminal *terminal, const struct omr_child *ssh);
void omr_terminal_take_back(struct omr_terminal *terminal);

/* Whether ssh has asked the user something, or wants to. */
bool omr_terminal_is_needed(const struct omr_terminal *terminal, const struct omr_child *ssh);

#endif
