#include "client/cluster/agent/on_node.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "client/cluster/agent/srun_forward.h"
#include "core/util/clock.h"

#define KEY_DIRECTORY "config/omp-remote"
#define STOP_TIMEOUT (10 * OMR_SECOND)

bool omr_on_node_prepare(struct omr_on_node_run *run, struct omr_job *job, struct omr_error *err)
{
	struct omr_path top, keys;
	struct omr_key_pair pair;

	if (!omr_path_beside_executable(OMR_TO_REMOTE_DIR, &top, err) ||
	    !omr_path_format(&run->directory, err, "%s/runs/%s", top.text, job->name) ||
	    !omr_path_format(&keys, err, "%s/" KEY_DIRECTORY, run->directory.text) ||
	    !omr_key_pair_load(keys.text, &pair, err))
		return false;
	run->key = omr_key_text(&pair.public_key);
	omr_key_pair_wipe(&pair);
	job->key = run->key.text;
	return true;
}

/* Returns where the first node finds a server. It may not be able to look its own name up. */
static struct omr_endpoint_text endpoint_of(const struct omr_job *job, size_t server)
{
	const struct omr_route *route = &job->routes[server];
	struct omr_endpoint own = {"127.0.0.1", route->announced.port};

	if (server == 0)
		return omr_endpoint_text(&own);
	return route->address.size ? omr_route_text(route) : omr_endpoint_text(&route->announced);
}

void omr_on_node_start(struct omr_on_node_run *run, const struct omr_job *job)
{
	struct omr_forward_target target = {job->options->slurm ? job->id : NULL,
					    .node = job->servers[0].node};
	char addresses[OMR_MAX_DEVICES * OMR_MAX_SERVER_ADDRESS] = "", *end = addresses;
	struct omr_path runner;

	if (job->state != OMR_JOB_READY || run->to_runner.socket >= 0)
		return;
	for (size_t i = 0; i < job->server_count; i++)
		end += snprintf(end, OMR_MAX_SERVER_ADDRESS, "%s%s@%.128s/%s", i ? "," : "",
				job->servers[i].key, endpoint_of(job, i).text,
				job->servers[i].node);
	if (omr_path_beside_executable("omp-remote-runner", &runner, NULL))
		run->to_runner.socket = omr_srun_forward_open(
			&target,
			(const char *[]){runner.text, run->directory.text, addresses, NULL});
	/* A socket that was never connected reads as ended. */
	if (run->to_runner.socket < 0)
		run->to_runner.socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
}

void omr_on_node_stop(struct omr_on_node_run *run)
{
	static const char *const made[] = {KEY_DIRECTORY "/key", KEY_DIRECTORY, "config", ""};
	int runner = run->to_runner.socket;
	char ignored[4096];

	if (runner >= 0) {
		shutdown(runner, SHUT_WR);
		omr_socket_set_timeout(runner, STOP_TIMEOUT);
		while (read(runner, ignored, sizeof(ignored)) > 0)
			continue;
	}
	for (size_t i = 0; run->directory.text[0] && i < OMR_LENGTH(made); i++) {
		struct omr_path path;

		if (omr_path_format(&path, NULL, "%s/%s", run->directory.text, made[i]))
			remove(path.text);
	}
}
