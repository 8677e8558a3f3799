/*
 * omp-remote-login-agent: the login host's end of --ssh and --slurm. It runs the job, and connects
 * the multiplexer to the servers. If ssh drops, it waits --resume-for for the tunnel to come back.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "client/cluster/agent/job.h"
#include "client/cluster/agent/on_node.h"
#include "client/cluster/agent/reattach.h"
#include "client/cluster/agent/srun_forward.h"
#include "core/os/file.h"
#include "core/util/clock.h"
#include "core/util/units.h"

#define ATTACH_TIMEOUT (60 * OMR_SECOND)
#define FLUSH_TIMEOUT (5 * OMR_SECOND)

enum {
	SIGNALS,
	SESSIONS,
	JOB,
	RUNNER,
	POLLED
};

struct agent {
	struct omr_cluster_options options;
	struct omr_job job;
	struct omr_on_node_run on_node;
	struct omr_mux mux;
	int signals, listener, session;
	uint64_t exit_at; /* applies only while no ssh session is attached */
	bool stopping;
};

static void detach(struct agent *agent)
{
	bool can_resume = agent->job.state != OMR_JOB_UNSTARTED && agent->options.host;

	if (agent->session < 0)
		return;
	omr_mux_close(&agent->mux);
	close(agent->session);
	agent->session = -1;
	agent->exit_at = omr_now() + (can_resume ? agent->options.resume_for : 0);
}

/* Accepts a new ssh session and drops the old one, whose failure the tunnel may notice first. */
static void attach(struct agent *agent)
{
	struct omr_reattachment reattachment;
	struct utsname machine;
	char ready_line[256];

	if (!omr_reattach_accept(agent->listener, &reattachment))
		return;
	detach(agent);
	agent->session = reattachment.session;
	omr_mux_open(&agent->mux, reattachment.in, reattachment.out, agent->options.resume_for);
	uname(&machine);
	snprintf(ready_line, sizeof(ready_line), "\n" OMR_LINE_MARKER "%s\n", machine.nodename);
	agent->mux.up = omr_buffer_append(&agent->mux.outbox, ready_line, strlen(ready_line));
	omr_resumable_restart(&agent->on_node.to_runner);
}

static void handle_message(struct agent *agent, const struct omr_mux_message *message)
{
	uint64_t server = UINT64_MAX;

	switch (message->kind) {
	case OMR_MUX_START:
		if (agent->job.state == OMR_JOB_UNSTARTED)
			omr_job_start(&agent->job);
		omr_job_report(&agent->job, &agent->mux);
		break;
	case OMR_MUX_OPEN:
		omr_parse_number(message->text, UINT64_MAX, &server);
		omr_mux_add_connection(&agent->mux, message->connection,
				       omr_job_connect(&agent->job, server));
		break;
	case OMR_MUX_STOP:
		agent->stopping = true;
		break;
	default:
		omr_resumable_receive(&agent->on_node.to_runner, &agent->mux, message);
		break;
	}
}

static void poll_once(struct agent *agent)
{
	struct pollfd polled[POLLED] = {
		[SIGNALS].fd = agent->signals,
		[SESSIONS].fd = agent->listener,
		[JOB].fd = omr_job_descriptor(&agent->job),
		[RUNNER] = omr_resumable_service(&agent->on_node.to_runner, &agent->mux),
	};
	struct omr_mux_message message;

	omr_mux_wait(&agent->mux, polled, POLLED);
	while (omr_mux_receive(&agent->mux, &message))
		handle_message(agent, &message);
	if (!agent->mux.up)
		detach(agent);
	if (polled[SESSIONS].revents)
		attach(agent);
	if (polled[JOB].revents)
		omr_job_read(&agent->job, &agent->mux);
	if (agent->options.on_node)
		omr_on_node_start(&agent->on_node, &agent->job);
	if (polled[SIGNALS].revents && omr_signals_take(agent->signals)) {
		omr_mux_send(
			&agent->mux, OMR_MUX_STOP_REASON, 0,
			"the server was stopped: someone sent SIGTERM to omp-remote-login-agent on "
			"the login host");
		agent->stopping = true;
	}
	if (agent->session < 0 && omr_now() >= agent->exit_at)
		agent->stopping = true;
}

static void flush(struct omr_mux *mux)
{
	for (uint64_t end = omr_now() + FLUSH_TIMEOUT;
	     mux->up && omr_buffer_size(&mux->outbox) && omr_now() < end;)
		omr_mux_wait(mux, NULL, 0);
}

static _Noreturn void run_daemon(struct agent *agent)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	/* Close everything that belongs to the ssh session, or sshd would wait for this process. */
	setsid();
	for (int fd = 0; null >= 0 && fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	agent->mux = OMR_MUX_CLOSED;
	agent->session = -1;
	agent->exit_at = omr_now() + ATTACH_TIMEOUT;
	while (!agent->stopping)
		poll_once(agent);
	close(agent->listener);
	flush(&agent->mux);
	omr_on_node_stop(&agent->on_node);
	omr_job_stop(&agent->job);
	omr_mux_send(&agent->mux, OMR_MUX_STOPPED, 0, "");
	flush(&agent->mux);
	_exit(0);
}

/* Prints an error for the tunnel, in the format of login.sh's `fail`. */
static bool report_failure(const struct omr_error *err)
{
	printf("\n" OMR_LINE_MARKER "error %s\n" OMR_LINE_MARKER "failed\n", err->text);
	return true;
}

static bool run_attach(struct omr_arguments *arguments, struct omr_error *err)
{
	return omr_reattach_connect(arguments->operands[0], err) || report_failure(err);
}

static bool run_start(struct omr_arguments *arguments, struct omr_error *err)
{
	struct agent *agent = OMR_CONTAINER(arguments->options, struct agent, options);
	pid_t child;

	omr_close_from(STDERR_FILENO + 1);
	agent->job.options = &agent->options;
	agent->job.name = arguments->operands[0];
	agent->job.key = arguments->operands[1];
	agent->on_node.to_runner = OMR_RESUMABLE_CLOSED;
	if (!omr_cluster_options_check(arguments, err) ||
	    (agent->options.on_node && !omr_on_node_prepare(&agent->on_node, &agent->job, err)) ||
	    (agent->listener = omr_reattach_listen(agent->job.name, err)) < 0)
		return report_failure(err);
	child = fork();
	if (child == 0 && (agent->signals = omr_signals_watch(err)) >= 0)
		run_daemon(agent);
	if (child < 0)
		omr_error_set_errno(err, "cannot start the login agent");
	close(agent->listener);
	return child > 0 ? run_attach(arguments, err) : report_failure(err);
}

static bool run_addresses(struct omr_arguments *arguments, struct omr_error *err)
{
	(void)arguments;
	return omr_routes_print_own(err);
}

static bool run_forward(struct omr_arguments *arguments, struct omr_error *err)
{
	return omr_srun_forward_run(arguments->operands[0], err);
}

static const struct omr_command *const commands[] = {
	&(const struct omr_command){
		.name = "start",
		.operands = "NAME KEY",
		.operand_count = 2,
		.summary = "Keep servers for this client key, and attach to them.",
		.options =
			(const struct omr_option[]){OMR_CLUSTER_OPTIONS, OMR_ON_NODE_OPTION, {0}},
		.run = run_start,
	},
	&(const struct omr_command){
		.name = "attach",
		.operands = "NAME",
		.operand_count = 1,
		.summary = "Give standard input and output to the login agent of that name.",
		.run = run_attach,
	},
	&(const struct omr_command){
		.name = "addresses",
		.summary = "On a node, print its addresses.",
		.run = run_addresses,
	},
	&(const struct omr_command){
		.name = "forward",
		.operands = "HOST:PORT",
		.operand_count = 1,
		.summary = "On a node, join standard input and output to its server.",
		.run = run_forward,
	},
	NULL,
};

int main(int argc, char **argv)
{
	static struct agent agent;
	static const struct omr_program program = {"omp-remote-login-agent",
						   "Only omp-remote runs this.", commands,
						   .options = &agent.options};

	(void)argc;
	return omr_program_run(&program, argv);
}
