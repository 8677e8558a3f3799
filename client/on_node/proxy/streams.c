/* Relays the running program's input, output and signals, and learns of its end. */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "client/on_node/proxy/proxy.h"
#include "core/os/stderr.h"
#include "core/util/clock.h"
#include "core/util/units.h"

/* Once the runner has not confirmed a signal for this long, another that is fatal ends the proxy.
 */
#define SIGNAL_TIMEOUT (2 * OMR_SECOND)

enum {
	INPUT_WINDOW = 1 << 20,
	FOREGROUND_POLL_MILLISECONDS = 200,
};

/* Indexes of the polled descriptors. */
enum {
	INPUT,
	OUTPUT,
	RUNNER,
	SIGNALS,
	POLLED
};

struct proxy_streams {
	struct omr_proxy *proxy;
	int signals;
	uint64_t input_sent, input_taken;
	uint64_t signalled_at; /* when the oldest unconfirmed signal came, or 0 */
	bool input_ended, has_exited, gives_up;
	struct omr_message output; /* the part that has yet to be written */
};

static void send_start(struct omr_proxy *proxy)
{
	struct omr_start_settings settings = {
		.input_offset = proxy->manifest.has_input ? lseek(STDIN_FILENO, 0, SEEK_CUR) : -1};
	struct stat output, errors;
	struct rlimit stack, core;

	for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
		settings.is_terminal[descriptor] =
			ioctl(descriptor, TIOCGWINSZ, &settings.window) == 0;
	/* Through one pipe, the two keep their order. */
	settings.outputs_are_one = fstat(STDOUT_FILENO, &output) == 0 &&
				   fstat(STDERR_FILENO, &errors) == 0 &&
				   output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
	getrlimit(RLIMIT_STACK, &stack);
	getrlimit(RLIMIT_CORE, &core);
	settings.stack_limit = stack.rlim_cur;
	settings.core_limit = core.rlim_cur;
	omr_message_queue(&proxy->runner, OMR_MESSAGE_START, 0, &settings, sizeof(settings));
}

/* Blocks the signals that are the program's, but for those that it would have been told to ignore.
 */
static int watch_signals(sigset_t *old)
{
	static const int numbers[] = {SIGHUP,  SIGINT,	SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2,
				      SIGALRM, SIGTERM, SIGCONT, SIGTSTP, SIGXCPU, SIGWINCH};
	struct sigaction action;
	sigset_t watched;

	sigemptyset(&watched);
	for (size_t i = 0; i < OMR_LENGTH(numbers); i++)
		if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&watched, numbers[i]);
	sigprocmask(SIG_BLOCK, &watched, old);
	return signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void pass_signals(struct proxy_streams *streams)
{
	struct signalfd_siginfo signal;

	while (read(streams->signals, &signal, sizeof(signal)) > 0) {
		/* The terminal's signals, and the shell's answer to a stop, are for a whole group.
		 */
		bool for_group = signal.ssi_code == SI_KERNEL || signal.ssi_signo == SIGCONT;

		if (!streams->signalled_at)
			streams->signalled_at = omr_now();
		else if (omr_now() - streams->signalled_at > SIGNAL_TIMEOUT)
			streams->gives_up |=
				signal.ssi_signo == SIGINT || signal.ssi_signo == SIGTERM ||
				signal.ssi_signo == SIGQUIT || signal.ssi_signo == SIGHUP;
		sigaddset(&streams->proxy->passed_on, (int)signal.ssi_signo);
		omr_message_queue_text(&streams->proxy->runner, OMR_MESSAGE_SIGNAL,
				       signal.ssi_signo, for_group ? "group" : "");
		if (signal.ssi_signo == SIGTSTP && omr_message_flush(&streams->proxy->runner))
			raise(SIGSTOP);
	}
}

/* Reading the terminal from the background would stop the proxy, though the program may not read.
 */
static bool is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

static void pass_input(struct proxy_streams *streams)
{
	char bytes[64 << 10];
	ssize_t got = read(STDIN_FILENO, bytes, sizeof(bytes));

	if (got < 0 && errno == EAGAIN)
		return;
	streams->input_ended = got <= 0;
	streams->input_sent += got > 0 ? (size_t)got : 0;
	omr_message_queue(&streams->proxy->runner, OMR_MESSAGE_INPUT, 0, bytes,
			  got > 0 ? (size_t)got : 0);
}

/* Writes no more than a pipe is sure to take, since signals must pass even if nobody reads. */
static void pass_output(struct proxy_streams *streams)
{
	struct omr_message *output = &streams->output;
	ssize_t written = write((int)output->number, output->text, omr_min(output->size, PIPE_BUF));

	if (written >= 0) {
		output->text += written;
		output->size -= (size_t)written;
	} else if (errno != EAGAIN) {
		if (errno != EPIPE && !streams->proxy->has_lost_output) {
			omr_print_notice("cannot write the program's output: %s", strerror(errno));
			streams->proxy->has_lost_output = true;
		}
		sigaddset(&streams->proxy->passed_on, SIGPIPE);
		omr_message_queue_text(&streams->proxy->runner, OMR_MESSAGE_OUTPUT_CLOSED,
				       output->number, "");
		output->size = 0;
	}
}

static bool handle_message(struct proxy_streams *streams, const struct omr_message *message,
			   struct omr_error *err)
{
	uint64_t offset;

	if (message->kind == OMR_MESSAGE_FAILURE)
		return omr_fail(err, OMR_ERR_SYSTEM, "the program did not start on the node: %s",
				message->text);
	if (message->kind == OMR_MESSAGE_OUTPUT &&
	    (message->number == STDOUT_FILENO || message->number == STDERR_FILENO))
		streams->output = *message;
	if (message->kind == OMR_MESSAGE_SIGNAL)
		streams->signalled_at = 0;
	if (message->kind == OMR_MESSAGE_INPUT_TAKEN)
		streams->input_taken = omr_min(message->number, streams->input_sent);
	if (message->kind != OMR_MESSAGE_EXIT)
		return true;
	streams->has_exited = true;
	streams->proxy->status = (int)(message->number & UINT16_MAX);
	/* The next command gets what the program has left of a file. */
	if (streams->proxy->manifest.has_input &&
	    omr_parse_number(message->text, INT64_MAX, &offset))
		lseek(STDIN_FILENO, (off_t)offset, SEEK_SET);
	return true;
}

static void relay_once(struct proxy_streams *streams)
{
	struct omr_messenger *runner = &streams->proxy->runner;
	bool wants_input =
		!streams->input_ended && streams->input_sent - streams->input_taken < INPUT_WINDOW;
	bool may_read = wants_input && !is_in_background(), writes = streams->output.size;
	short events =
		(short)((writes ? 0 : POLLIN) | (omr_buffer_size(&runner->outbox) ? POLLOUT : 0));
	struct pollfd polled[POLLED] = {
		[INPUT] = {may_read ? STDIN_FILENO : -1, POLLIN, 0},
		[OUTPUT] = {writes ? (int)streams->output.number : -1, POLLOUT, 0},
		[RUNNER] = {events ? runner->in : -1, events, 0},
		[SIGNALS] = {streams->signals, POLLIN, 0},
	};

	poll(polled, POLLED, wants_input && !may_read ? FOREGROUND_POLL_MILLISECONDS : -1);
	if (polled[SIGNALS].revents)
		pass_signals(streams);
	else if (polled[INPUT].revents)
		pass_input(streams);
	if (polled[OUTPUT].revents)
		pass_output(streams);
	if (polled[RUNNER].revents && !writes)
		omr_message_read(runner);
	if (!omr_buffer_write(&runner->outbox, runner->out))
		omr_buffer_free(&runner->outbox);
}

bool omr_proxy_relay(struct omr_proxy *proxy, struct omr_error *err)
{
	sigset_t old;
	struct proxy_streams streams = {proxy, .signals = watch_signals(&old),
					.input_ended = proxy->manifest.has_input};
	struct omr_message message;
	bool ok = streams.signals >= 0 || omr_fail_errno(err, "cannot watch for signals");

	sigemptyset(&proxy->passed_on);
	send_start(proxy);
	while (ok && !streams.has_exited)
		if (streams.gives_up)
			ok = omr_fail(err, OMR_ERR_FAULT,
				      "the node has not answered a signal, so the run is given up");
		else if (!streams.output.size && omr_message_take(&proxy->runner, &message))
			ok = handle_message(&streams, &message, err);
		else if (!streams.output.size && proxy->runner.has_ended)
			ok = omr_fail(err, OMR_ERR_FAULT, "the connection to the node has ended");
		else
			relay_once(&streams);
	/* Signals that came too late for the program are dropped. Later ones end the proxy. */
	while (read(streams.signals, &(struct signalfd_siginfo){0},
		    sizeof(struct signalfd_siginfo)) > 0)
		continue;
	close(streams.signals);
	sigprocmask(SIG_SETMASK, &old, NULL);
	return ok;
}
