#include "client/cluster/agent/job.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "client/cluster/agent/srun_forward.h"
#include "core/util/clock.h"
#include "core/util/units.h"

#define EXIT_TIMEOUT (10 * OMR_SECOND)
#define OPEN_PORT "If a firewall leaves some port open, add --serve-options '--listen 0.0.0.0:PORT'"

void omr_job_start(struct omr_job *job)
{
	omr_argv command = {0};

	job->state = OMR_JOB_DEAD;
	if (!omr_job_command(job, &command, &job->stop_reason))
		goto out;
	if (omr_child_start(&job->child, command.at, true, &job->stop_reason))
		job->state = OMR_JOB_STARTING;
	else if (job->options->slurm)
		omr_error_append(
			&job->stop_reason,
			"; --slurm needs a login host of the cluster, which --ssh can name");
out:
	omr_argv_free(&command);
}

int omr_job_descriptor(const struct omr_job *job)
{
	return job->state == OMR_JOB_STARTING || job->state == OMR_JOB_READY ? job->child.output
									     : -1;
}

static void add_to_log(struct omr_job *job, const char *line)
{
	snprintf(job->log[job->logged++ % OMR_JOB_LOG_LINES], sizeof(job->log[0]), "%s", line);
}

static bool fail_with_log(const struct omr_job *job, const char *what, struct omr_error *err)
{
	omr_error_set(err, OMR_ERR_SYSTEM, "%s %s", what,
		      job->state == OMR_JOB_READY ? "has stopped" : "did not start");
	for (size_t i = job->logged - omr_min(job->logged, OMR_JOB_LOG_LINES); i < job->logged; i++)
		omr_error_append(err, "\n%s", job->log[i % OMR_JOB_LOG_LINES]);
	return false;
}

static struct omr_forward_target forward_target(const struct omr_job *job, size_t server)
{
	return (struct omr_forward_target){job->id, job->servers[server].node,
					   &job->routes[server].announced};
}

/* Finds a way to every server at start-up, so that a firewall is not reported as a dead server. */
static bool find_routes(struct omr_job *job, struct omr_mux *mux, struct omr_error *err)
{
	struct omr_text unreachable = {""};

	if (!omr_routes_find(job->routes, job->server_count, err))
		return false;
	for (size_t i = 0; i < job->server_count; i++) {
		struct omr_forward_target target = forward_target(job, i);

		if (job->routes[i].address.size)
			continue;
		/* Try only one node, since each trial keeps the agent from its pings. */
		if (!job->options->slurm ||
		    (!unreachable.text[0] && !omr_srun_forward_try(&target, err))) {
			struct omr_text reason =
				omr_text_format("%s", job->options->slurm ? err->text : "");

			return omr_fail(
				err, OMR_ERR_SYSTEM,
				"the login host cannot reach the server on %s, at %s. " OPEN_PORT
				"%s%s",
				target.node, omr_endpoint_text(target.server).text,
				reason.text[0] ? "\nNor can srun carry its traffic: " : "",
				reason.text);
		}
		omr_text_append(&unreachable, "%s%s", unreachable.text[0] ? ", " : "", target.node);
	}
	if (unreachable.text[0])
		omr_mux_send(
			mux, OMR_MUX_NOTICE, 0,
			omr_text_format("the login host cannot connect to %s, so srun carries the "
					"traffic, which is slower. " OPEN_PORT,
					unreachable.text)
				.text);
	return true;
}

static void send_node_list(const struct omr_job *job, struct omr_mux *mux)
{
	struct omr_text notice = omr_text_format("Slurm job %s runs on", job->id);

	for (size_t i = 0; i < job->server_count; i++)
		omr_text_append(&notice, "%s %s", i ? "," : "", job->servers[i].node);
	omr_mux_send(mux, OMR_MUX_NOTICE, 0, notice.text);
}

/* Records a node's server from its line "INDEX COUNT JOB NODE KEY@HOST:PORT [IP,...]". */
static bool add_server(struct omr_job *job, const char *text, struct omr_mux *mux,
		       struct omr_error *err)
{
	struct omr_job_server server = {0};
	struct omr_route route = {0};
	char index_text[16], count_text[16], endpoint[320];
	uint64_t index, count;

	if (sscanf(text, "%15s %15s %31s %127s %63[^@]@%319s %511s", index_text, count_text,
		   job->id, server.node, server.key, endpoint, route.others) < 6 ||
	    !omr_parse_number(count_text, INT32_MAX, &count) ||
	    !omr_parse_number(index_text, count, &index) || index == count)
		return omr_fail(err, OMR_ERR_INVALID, "a node's report makes no sense: %s", text);
	if (count > OMR_MAX_DEVICES)
		return omr_fail(err, OMR_ERR_UNSUPPORTED,
				"a program can use %d devices; ask for fewer nodes",
				OMR_MAX_DEVICES);
	if (job->servers[index].key[0])
		return omr_fail(
			err, OMR_ERR_INVALID,
			"srun started two servers on %s; leave -n out of --slurm, and count "
			"nodes with -N",
			server.node);
	if (!omr_endpoint_parse(endpoint, &route.announced, err))
		return false;
	job->servers[index] = server;
	job->routes[index] = route;
	job->server_count = count;
	if (++job->ready_count < count)
		return true;
	job->state = OMR_JOB_READY;
	job->logged = 0;
	return find_routes(job, mux, err);
}

static const char *after(const char *line, const char *words)
{
	const char *found = strstr(line, words);

	return found ? found + strlen(words) : NULL;
}

/* slurmstepd says "*** STEP 7.0 ON gpu1 CANCELLED AT ... DUE TO TIME LIMIT ***", or the like. */
static bool fail_cancelled(struct omr_job *job, const char *notice, struct omr_error *err)
{
	/* Slurm cancels the other nodes when one fails to start, so the cause is in the log. */
	if (job->state == OMR_JOB_STARTING) {
		add_to_log(job, notice);
		return fail_with_log(job, "the Slurm job", err);
	}
	if (strstr(notice, "TIME LIMIT"))
		return omr_fail(
			err, OMR_ERR_SYSTEM,
			"Slurm job %s has hit its time limit, and the devices' data is lost; ask "
			"for longer with --time",
			job->id);
	return omr_fail(err, OMR_ERR_SYSTEM,
			"Slurm has ended the job, and the devices' data is lost: %s", notice);
}

/* Handles one line of the job's output. Returns false if it means that the job is dead. */
static bool handle_line(struct omr_job *job, const char *line, struct omr_mux *mux,
			struct omr_error *err)
{
	const char *rest;

	if ((rest = after(line, OMR_LINE_MARKER "ready ")))
		return add_server(job, rest, mux, err);
	if ((rest = after(line, OMR_LINE_MARKER "notice "))) {
		omr_mux_send(mux, OMR_MUX_NOTICE, 0, rest);
		return true;
	}
	if ((rest = after(line, OMR_LINE_MARKER "ended ")))
		return fail_with_log(job, omr_text_format("the server on %.240s", rest).text, err);
	if ((rest = strstr(line, "*** STEP ")) || (rest = strstr(line, "*** JOB ")))
		return fail_cancelled(job, rest, err);

	/* Forward srun's progress, such as "job queued". Keep other lines for an error. */
	if (job->state == OMR_JOB_STARTING && after(line, "srun: ") && !after(line, "error"))
		omr_mux_send(mux, OMR_MUX_NOTICE, 0, line);
	else if (*line)
		add_to_log(job, line);
	return true;
}

void omr_job_read(struct omr_job *job, struct omr_mux *mux)
{
	enum omr_job_state before = job->state;
	bool open = omr_buffer_read(&job->output, job->child.output), alive = true;

	for (const char *line; alive && (line = omr_buffer_take_line(&job->output));)
		alive = handle_line(job, line, mux, &job->stop_reason);
	if (alive && !open)
		alive = fail_with_log(job, job->options->slurm ? "the Slurm job" : "the server",
				      &job->stop_reason);
	if (!alive)
		job->state = OMR_JOB_DEAD;
	if (job->state == before)
		return;
	if (job->state == OMR_JOB_READY && job->options->slurm)
		send_node_list(job, mux);
	omr_job_report(job, mux);
}

void omr_job_report(const struct omr_job *job, struct omr_mux *mux)
{
	char addresses[OMR_MAX_DEVICES * OMR_MAX_SERVER_ADDRESS] = "", *end = addresses;

	if (job->state == OMR_JOB_DEAD)
		omr_mux_send(mux, OMR_MUX_STOP_REASON, 0, job->stop_reason.text);
	if (job->state != OMR_JOB_READY)
		return;
	for (size_t i = 0; i < job->server_count; i++)
		end += snprintf(end, OMR_MAX_SERVER_ADDRESS, "%s%s@%.64s/%s", i ? "," : "",
				job->servers[i].key, omr_route_text(&job->routes[i]).text,
				job->servers[i].node);
	omr_mux_send(mux, OMR_MUX_READY, 0, addresses);
}

int omr_job_connect(const struct omr_job *job, uint64_t server)
{
	struct omr_forward_target target;

	if (job->state != OMR_JOB_READY || server >= job->server_count)
		return -1;
	if (job->routes[server].address.size)
		return omr_socket_connect(&job->routes[server].address, SOCK_NONBLOCK, 0);
	target = forward_target(job, server);
	return omr_srun_forward_connect(&target);
}

void omr_job_stop(struct omr_job *job)
{
	/* The job's name is unique, so an allocation that the user holds is never cancelled. */
	const char *scancel[] = {"scancel", "--name", job->name, NULL};
	bool may_be_queued = job->options->slurm && job->ready_count == 0;

	if (job->child.pid == 0)
		return;
	/* Closing stdin lets servers save their cache, and Slurm record a completed job. */
	close(job->child.input);
	if (!omr_child_wait(&job->child, may_be_queued ? 0 : EXIT_TIMEOUT))
		omr_child_terminate(&job->child);
	/* An srun that is interrupted at the wrong moment leaves its allocation behind. */
	if (job->options->slurm && job->child.status != 0)
		omr_subprocess_run(scancel, NULL, NULL, NULL, NULL);
	close(job->child.output);
	omr_buffer_free(&job->output);
}
