/* Relays the running program's input, output and signals, and reports its end. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/on_node/runner/runner.h"
#include "core/os/file.h"
#include "core/util/clock.h"
#include "core/util/text.h"

/* How long the program's other processes get to end, as its reporter may need after a crash. */
#define LINGER_TIME (2 * OMR_SECOND)

#define HOUR (3600 * OMR_SECOND)

enum {
	OUTBOX_LIMIT = 256 << 10,
	LINGER_POLL_MILLISECONDS = 100,
};

/* Indexes of the polled descriptors. The first three are the program's own. */
enum {
	FROM_PROXY = 3,
	TO_PROXY,
	CHILDREN,
	POLLED
};

struct stream_state {
	struct omr_runner *runner;
	struct omr_buffer input;
	uint64_t input_taken;
	bool input_ended;
	int status;
	uint64_t give_up_at; /* 0 while the program runs */
	uint64_t touch_at;   /* when the run's directory is next marked as in use */
};

static void handle_message(struct stream_state *state, const struct omr_message *message)
{
	struct omr_runner *runner = state->runner;

	if (message->kind == OMR_MESSAGE_INPUT)
		state->input_ended =
			!message->size ||
			!omr_buffer_append(&state->input, message->text, message->size);
	else if (message->kind == OMR_MESSAGE_OUTPUT_CLOSED && message->number <= STDERR_FILENO)
		omr_close(&runner->outputs[message->number]);
	else if (message->kind == OMR_MESSAGE_SIGNAL && !state->give_up_at)
		kill(message->size ? -runner->program : runner->program, (int)message->number);
	if (message->kind == OMR_MESSAGE_SIGNAL)
		omr_message_queue_text(&runner->proxy, OMR_MESSAGE_SIGNAL, message->number, "");
}

static void pass_input(struct stream_state *state)
{
	size_t before = omr_buffer_size(&state->input), after;

	omr_buffer_write(&state->input, state->runner->input[1]);
	after = omr_buffer_size(&state->input);
	state->input_taken += before - after;
	if (after < before)
		omr_message_queue_text(&state->runner->proxy, OMR_MESSAGE_INPUT_TAKEN,
				       state->input_taken, "");
	if (state->input_ended && !after)
		omr_close(&state->runner->input[1]);
}

/* Queues what one read of an output gives. Returns true if there was something. */
static bool pass_output(struct omr_runner *runner, int descriptor)
{
	char bytes[64 << 10];
	ssize_t got = read(runner->outputs[descriptor], bytes, sizeof(bytes));

	if (got > 0)
		omr_message_queue(&runner->proxy, OMR_MESSAGE_OUTPUT, (uint64_t)descriptor, bytes,
				  (size_t)got);
	else if (got == 0 || errno != EAGAIN)
		omr_close(&runner->outputs[descriptor]);
	return got > 0;
}

/* Reaps children. Returns true while the program runs, or its other processes may still linger. */
static bool is_running(struct stream_state *state)
{
	pid_t child;
	int status;

	while ((child = waitpid(-1, &status, WNOHANG)) > 0)
		if (child == state->runner->program) {
			state->status = status;
			state->give_up_at = omr_now() + LINGER_TIME;
		}
	return child == 0 && (!state->give_up_at || omr_now() < state->give_up_at);
}

static void relay_once(struct stream_state *state, int children)
{
	struct omr_runner *runner = state->runner;
	struct omr_messenger *proxy = &runner->proxy;
	size_t unsent = omr_buffer_size(&proxy->outbox);
	struct pollfd polled[POLLED] = {
		{omr_buffer_size(&state->input) ? runner->input[1] : -1, POLLOUT, 0},
		{unsent < OUTBOX_LIMIT ? runner->outputs[STDOUT_FILENO] : -1, POLLIN, 0},
		{unsent < OUTBOX_LIMIT ? runner->outputs[STDERR_FILENO] : -1, POLLIN, 0},
		[FROM_PROXY] = {proxy->in, POLLIN, 0},
		[TO_PROXY] = {unsent ? proxy->out : -1, POLLOUT, 0},
		[CHILDREN] = {children, POLLIN, 0},
	};

	poll(polled, POLLED,
	     state->give_up_at ? LINGER_POLL_MILLISECONDS : (int)(HOUR / OMR_MILLISECOND));
	if (omr_now() >= state->touch_at) {
		utimensat(AT_FDCWD, runner->directory, NULL, 0);
		state->touch_at = omr_now() + HOUR;
	}
	for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
		if (polled[descriptor].revents)
			pass_output(runner, descriptor);
	if (polled[FROM_PROXY].revents)
		omr_message_read(proxy);
	if (!omr_buffer_write(&proxy->outbox, proxy->out))
		proxy->has_ended = true;
	while (read(children, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo)) > 0)
		continue;
}

static int watch_children(void)
{
	sigset_t watched;

	sigemptyset(&watched);
	sigaddset(&watched, SIGCHLD);
	sigprocmask(SIG_BLOCK, &watched, NULL);
	return signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
}

bool omr_runner_relay(struct omr_runner *runner)
{
	struct stream_state state = {.runner = runner};
	int children = watch_children();
	struct omr_message message;

	fcntl(runner->proxy.out, F_SETFL, O_NONBLOCK);
	while (children >= 0 && is_running(&state) && !runner->proxy.has_ended) {
		while (omr_message_take(&runner->proxy, &message))
			handle_message(&state, &message);
		pass_input(&state);
		relay_once(&state, children);
	}
	omr_runner_kill_all(runner);
	omr_buffer_free(&state.input);
	omr_close(&children);
	for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
		while (pass_output(runner, descriptor) && omr_message_flush(&runner->proxy))
			continue;
	omr_message_queue_text(
		&runner->proxy, OMR_MESSAGE_EXIT, (uint64_t)state.status,
		omr_text_format("%jd", (intmax_t)lseek(runner->input[0], 0, SEEK_CUR)).text);
	return state.give_up_at && !runner->proxy.has_ended;
}
