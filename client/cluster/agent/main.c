/*
 * omp-remote-login-agent: the far end of --ssh and --slurm. It runs the job, and connects the trunk
 * to its servers. It outlives ssh for --resume-for, in case the tunnel comes back, and no longer.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "client/cluster/agent/job.h"
#include "client/cluster/agent/reattach.h"
#include "core/os/file.h"
#include "core/util/clock.h"
#include "core/util/units.h"

#define TIME_TO_ATTACH (60 * OMR_SECOND)
#define TIME_TO_SAY_GOODBYE (5 * OMR_SECOND)

enum {
	SIGNALS,
	SESSIONS,
	JOB,
	POLLED
};

struct keeper {
	struct omr_cluster_options options;
	struct omr_job job;
	struct omr_mux trunk;
	int signals, listener, session;
	uint64_t leave_at; /* unless a session is attached */
	bool stopping;
};

static void detach(struct keeper *keeper)
{
	bool worth_keeping = keeper->job.state != OMR_JOB_UNSTARTED && keeper->options.host;

	if (keeper->session < 0)
		return;
	omr_mux_close(&keeper->trunk);
	close(keeper->session);
	keeper->session = -1;
	keeper->leave_at = omr_now() + (worth_keeping ? keeper->options.resume_for : 0);
}

/* The tunnel may know before we do that the last session is dead. */
static void attach(struct keeper *keeper)
{
	struct omr_reattachment handover;
	struct utsname machine;
	char greeting[256];

	if (!omr_reattach_accept(keeper->listener, &handover))
		return;
	detach(keeper);
	keeper->session = handover.session;
	omr_mux_open(&keeper->trunk, handover.in, handover.out, keeper->options.resume_for);
	uname(&machine);
	snprintf(greeting, sizeof(greeting), "\n" OMR_LINE_MARKER "%s\n", machine.nodename);
	keeper->trunk.up = omr_buffer_append(&keeper->trunk.outbox, greeting, strlen(greeting));
}

static void obey(struct keeper *keeper, const struct omr_mux_message *message)
{
	uint64_t server = UINT64_MAX;

	switch (message->kind) {
	case OMR_MUX_START:
		if (keeper->job.state == OMR_JOB_UNSTARTED)
			omr_job_start(&keeper->job);
		omr_job_report(&keeper->job, &keeper->trunk);
		break;
	case OMR_MUX_OPEN:
		omr_parse_number(message->text, UINT64_MAX, &server);
		omr_mux_add_connection(&keeper->trunk, message->connection,
				       omr_job_connect(&keeper->job, server));
		break;
	case OMR_MUX_STOP:
		keeper->stopping = true;
		break;
	default:
		break;
	}
}

static void take_turn(struct keeper *keeper)
{
	struct pollfd polled[POLLED] = {
		[SIGNALS].fd = keeper->signals,
		[SESSIONS].fd = keeper->listener,
		[JOB].fd = omr_job_descriptor(&keeper->job),
	};
	struct omr_mux_message message;

	omr_mux_wait(&keeper->trunk, polled, POLLED);
	while (omr_mux_receive(&keeper->trunk, &message))
		obey(keeper, &message);
	if (!keeper->trunk.up)
		detach(keeper);
	if (polled[SESSIONS].revents)
		attach(keeper);
	if (polled[JOB].revents)
		omr_job_read(&keeper->job, &keeper->trunk);
	if (polled[SIGNALS].revents && omr_signals_take(keeper->signals)) {
		omr_mux_send(
			&keeper->trunk, OMR_MUX_STOP_REASON, 0,
			"the server was stopped: someone sent SIGTERM to omp-remote-login-agent on "
			"the login host");
		keeper->stopping = true;
	}
	if (keeper->session < 0 && omr_now() >= keeper->leave_at)
		keeper->stopping = true;
}

static void flush(struct omr_mux *trunk)
{
	for (uint64_t end = omr_now() + TIME_TO_SAY_GOODBYE;
	     trunk->up && omr_buffer_size(&trunk->outbox) && omr_now() < end;)
		omr_mux_wait(trunk, NULL, 0);
}

static _Noreturn void keep(struct keeper *keeper)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	/* Nothing of this session must stay open, or sshd would wait for us. */
	setsid();
	for (int fd = 0; null >= 0 && fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	keeper->trunk = OMR_MUX_CLOSED;
	keeper->session = -1;
	keeper->leave_at = omr_now() + TIME_TO_ATTACH;
	while (!keeper->stopping)
		take_turn(keeper);
	close(keeper->listener);
	flush(&keeper->trunk);
	omr_job_stop(&keeper->job);
	omr_mux_send(&keeper->trunk, OMR_MUX_STOPPED, 0, "");
	flush(&keeper->trunk);
	_exit(0);
}

/* In the way that login.sh does. */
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
	static struct keeper keeper;
	pid_t child;

	omr_close_from(STDERR_FILENO + 1);
	keeper.job.options = &keeper.options;
	keeper.job.name = arguments->operands[0];
	keeper.job.key = arguments->operands[1];
	if (!omr_cluster_options_read(arguments, &keeper.options, err) ||
	    (keeper.listener = omr_reattach_listen(keeper.job.name, err)) < 0)
		return report_failure(err);
	child = fork();
	if (child == 0 && (keeper.signals = omr_signals_watch(err)) >= 0)
		keep(&keeper);
	if (child < 0)
		omr_error_set_errno(err, "cannot start the keeper");
	close(keeper.listener);
	return child > 0 ? run_attach(arguments, err) : report_failure(err);
}

static const struct omr_command *const commands[] = {
	&(const struct omr_command){
		.name = "start",
		.operands = "NAME KEY",
		.operand_count = 2,
		.summary = "Keep servers for this client key, and attach to them.",
		.options = (const struct omr_option[]){OMR_CLUSTER_OPTIONS, {0}},
		.run = run_start,
	},
	&(const struct omr_command){
		.name = "attach",
		.operands = "NAME",
		.operand_count = 1,
		.summary = "Give standard input and output to the keeper of that name.",
		.run = run_attach,
	},
	NULL,
};

int main(int argc, char **argv)
{
	static const struct omr_program program = {"omp-remote-login-agent",
						   "Only omp-remote runs this.", commands};

	(void)argc;
	return omr_program_run(&program, argv);
}
