#include "client/cluster/tunnel/terminal.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/stderr.h"

/* Moves this process to another group, and returns the one to come back to. */
static pid_t join_group(pid_t group)
{
	pid_t own = getpgrp();

	setpgid(0, group);
	return own;
}

static void restore_group(pid_t group)
{
	if (setpgid(0, group))
		setpgid(0, 0);
}

/* Returns true if a process is reading the terminal, and would get the password (Linux: EAGAIN). */
static bool has_reader(const struct omr_terminal *terminal, pid_t group)
{
	pid_t own = join_group(group);
	char nothing;
	bool busy = read(terminal->descriptor, &nothing, 0) < 0 && errno == EAGAIN;

	restore_group(own);
	return busy;
}

/*
 * Signals a process group from inside it, since killpg() takes group 1, that of a container's first
 * process, to mean every process. The tunnel itself ignores the terminal's signals.
 */
static void signal_group(pid_t group, int signal)
{
	pid_t own = join_group(group);

	if (getpgrp() == group)
		kill(0, signal);
	restore_group(own);
}

static void lend(struct omr_terminal *terminal, pid_t group, pid_t ssh)
{
	bool is_free = tcgetpgrp(terminal->descriptor) == group && !has_reader(terminal, group);

	if (is_free && tcsetpgrp(terminal->descriptor, ssh) == 0) {
		terminal->borrower = ssh;
		killpg(ssh, SIGCONT);
	} else if (!terminal->warned) {
		omr_print_notice("ssh has a question, which must wait until this command is in "
				 "the foreground and is not reading the terminal");
	}
	terminal->warned = !terminal->borrower;
}

void omr_terminal_take_back(struct omr_terminal *terminal)
{
	/* If the program has ended, its shell has already taken the terminal back. */
	if (terminal->borrower && tcgetpgrp(terminal->descriptor) == terminal->borrower)
		tcsetpgrp(terminal->descriptor, getpgid(terminal->program));
	terminal->borrower = 0;
}

void omr_terminal_service(struct omr_terminal *terminal, const struct omr_child *ssh)
{
	int signal = WIFSTOPPED(ssh->status)	? WSTOPSIG(ssh->status)
		     : WIFSIGNALED(ssh->status) ? WTERMSIG(ssh->status)
						: 0;
	pid_t group = signal ? getpgid(terminal->program) : 0;

	if (group <= 0 || terminal->descriptor < 0)
		return;
	if (terminal->borrower && (signal == SIGINT || signal == SIGQUIT || signal == SIGTSTP)) {
		omr_terminal_take_back(terminal);
		terminal->warned = true;
		signal_group(group, signal);
	} else if (signal == SIGTTIN || signal == SIGTTOU || signal == SIGTSTP) {
		lend(terminal, group, ssh->pid);
	}
}

bool omr_terminal_is_needed(const struct omr_terminal *terminal, const struct omr_child *ssh)
{
	return terminal->borrower || (WIFSTOPPED(ssh->status) && WSTOPSIG(ssh->status) != SIGSTOP);
}
