#include "client/cluster/child_process.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/util/clock.h"

#define TERMINATE_TIMEOUT (5 * OMR_SECOND)

bool omr_child_start(struct omr_child *child, char *const *argv, bool merged, struct omr_error *err)
{
	int in[] = {-1, -1}, out[] = {-1, -1}, errors[] = {-1, -1};
	pid_t pid = -1;

	if (pipe2(in, O_CLOEXEC) || pipe2(out, O_CLOEXEC) || (!merged && pipe2(errors, O_CLOEXEC)))
		omr_error_set_errno(err, "cannot run %s", argv[0]);
	else
		pid = omr_subprocess_start(
			&(struct omr_subprocess){
				.argv = (const char *const *)argv,
				.descriptors = {in[0], out[1], merged ? out[1] : errors[1]},
				.descriptor_count = 3,
				.keeps_terminal = true,
			},
			err);
	omr_close_all((int[]){in[0], out[1], errors[1]}, 3);
	if (pid > 0)
		*child = (struct omr_child){pid, in[1], out[0], .errors = errors[0]};
	else
		omr_close_all((int[]){in[1], out[0], errors[0]}, 3);
	return pid > 0;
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
