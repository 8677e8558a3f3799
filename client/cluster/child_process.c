#include "client/cluster/child_process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/util/clock.h"

#define TERMINATE_TIMEOUT (5 * OMR_SECOND)

enum {
	INPUT,
	OUTPUT,
	ERRORS,
	EXEC_ERROR, /* carries errno, if exec fails */
	PIPES
};

static _Noreturn void exec_child(char *const *argv, int pipes[PIPES][2], bool merged)
{
	sigset_t none;

	setpgid(0, 0);
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (dup2(pipes[INPUT][0], STDIN_FILENO) >= 0 &&
	    dup2(pipes[OUTPUT][1], STDOUT_FILENO) >= 0 &&
	    dup2(pipes[merged ? OUTPUT : ERRORS][1], STDERR_FILENO) >= 0)
		execvp(argv[0], argv);
	_exit(write(pipes[EXEC_ERROR][1], &errno, sizeof(errno)) < 0);
}

static int take_descriptor(int *descriptor)
{
	int taken = *descriptor;

	*descriptor = -1;
	return taken;
}

bool omr_child_start(struct omr_child *child, char *const *argv, bool merged, struct omr_error *err)
{
	int pipes[PIPES][2], made = 0;
	bool started = false;
	pid_t pid = -1;

	while (made < PIPES && pipe2(pipes[made], O_CLOEXEC) == 0)
		made++;
	if (made == PIPES && (pid = fork()) == 0)
		exec_child(argv, pipes, merged);
	if (pid > 0) {
		close(take_descriptor(&pipes[EXEC_ERROR][1]));
		started = read(pipes[EXEC_ERROR][0], &errno, sizeof(errno)) == 0;
	}
	if (started)
		*child = (struct omr_child){
			.pid = pid,
			.input = take_descriptor(&pipes[INPUT][1]),
			.output = take_descriptor(&pipes[OUTPUT][0]),
			.errors = merged ? -1 : take_descriptor(&pipes[ERRORS][0]),
		};
	else
		omr_error_set_errno(err, "cannot run %s", argv[0]);
	if (!started && pid > 0)
		waitpid(pid, NULL, 0);
	for (int i = 0; i < 2 * made; i++)
		if (pipes[i / 2][i % 2] >= 0)
			close(pipes[i / 2][i % 2]);
	return started;
}

bool omr_child_is_alive(struct omr_child *child)
{
	if (child->pid &&
	    waitpid(child->pid, &child->status, WNOHANG | WUNTRACED | WCONTINUED) > 0 &&
	    (WIFEXITED(child->status) || WIFSIGNALED(child->status)))
		child->pid = 0;
	return child->pid != 0;
}

bool omr_child_wait(struct omr_child *child, uint64_t nanoseconds)
{
	struct timespec pause = omr_timespec(10 * OMR_MILLISECOND);

	for (uint64_t end = omr_now() + nanoseconds; omr_child_is_alive(child) && omr_now() < end;)
		nanosleep(&pause, NULL);
	return !child->pid;
}

void omr_child_terminate(struct omr_child *child)
{
	if (!omr_child_is_alive(child))
		return;
	killpg(child->pid, SIGTERM);
	killpg(child->pid, SIGCONT);
	if (omr_child_wait(child, TERMINATE_TIMEOUT))
		return;
	killpg(child->pid, SIGKILL);
	omr_child_wait(child, TERMINATE_TIMEOUT);
}

static void read_to_end(int descriptor, struct omr_buffer *buffer)
{
	while (omr_buffer_read(buffer, descriptor))
		continue;
	close(descriptor);
}

bool omr_child_run(const char *const *argv, struct omr_buffer *output, struct omr_error *err)
{
	struct omr_buffer errors = {0};
	struct omr_child child;
	bool ok;

	if (!omr_child_start(&child, (char *const *)argv, false, err))
		return false;
	close(child.input);
	read_to_end(child.output, output);
	read_to_end(child.errors, &errors);
	ok = waitpid(child.pid, &child.status, 0) > 0 && child.status == 0;
	if (!ok)
		omr_error_set(err, OMR_ERR_SYSTEM, "%s failed:", argv[0]);
	for (const char *line; !ok && (line = omr_buffer_take_line(&errors));)
		omr_error_append(err, "\n%s", line);
	omr_buffer_free(&errors);
	return ok;
}

int omr_signals_watch(struct omr_error *err)
{
	static const int ignored[] = {SIGHUP,  SIGINT,	SIGPIPE, SIGQUIT, SIGTSTP,
				      SIGTTIN, SIGTTOU, SIGUSR1, SIGUSR2};
	sigset_t watched;
	int signals;

	for (size_t i = 0; i < OMR_LENGTH(ignored); i++)
		signal(ignored[i], SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&watched);
	sigaddset(&watched, SIGCHLD);
	sigaddset(&watched, SIGTERM);
	sigprocmask(SIG_SETMASK, &watched, NULL);
	signals = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals < 0)
		omr_error_set_errno(err, "cannot watch for signals");
	return signals;
}

bool omr_signals_take(int signals)
{
	struct signalfd_siginfo signal;
	bool terminated = false;

	while (read(signals, &signal, sizeof(signal)) > 0)
		terminated |= signal.ssi_signo == SIGTERM;
	return terminated;
}
