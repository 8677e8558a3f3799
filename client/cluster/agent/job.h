/*
 * The job: runs scripts/node.sh on the login host, or through srun on each node, and follows its
 * output. The servers stop when their standard input ends, so they cannot outlive the login agent.
 *
 *   UNSTARTED -> STARTING   omr_job_start()
 *   STARTING  -> READY      every server has reported its address, and is reachable
 *   any       -> DEAD       a failure, or a server's end; `stop_reason` says which
 */
#ifndef OMR_CLIENT_CLUSTER_AGENT_JOB_H
#define OMR_CLIENT_CLUSTER_AGENT_JOB_H

#include "client/cluster/agent/routes.h"
#include "client/cluster/child_process.h"
#include "client/cluster/mux.h"
#include "client/cluster/options.h"
#include "proto/constants.h"

enum {
	OMR_JOB_LOG_LINES = 12
};

enum omr_job_state {
	OMR_JOB_UNSTARTED,
	OMR_JOB_STARTING,
	OMR_JOB_READY,
	OMR_JOB_DEAD, /* though its processes may remain */
};

struct omr_job_server {
	char node[128];
	char key[64]; /* empty until the server has reported */
};

struct omr_job {
	const struct omr_cluster_options *options;
	const char *name; /* the Slurm job's */
	const char *key;  /* the only client key that the servers accept */
	enum omr_job_state state;
	struct omr_error stop_reason;

	struct omr_child child;
	struct omr_buffer output;
	char id[32]; /* Slurm's job id */
	struct omr_job_server servers[OMR_MAX_DEVICES];
	struct omr_route routes[OMR_MAX_DEVICES]; /* one for each server */
	size_t server_count, ready_count;
	char log[OMR_JOB_LOG_LINES][512];
	size_t logged;
};

/* job_command.c: appends the command line that starts the job's servers. */
bool omr_job_command(const struct omr_job *job, omr_argv *command, struct omr_error *err);

/* Starts the job. Set `options`, `name` and `key` first. A failure makes the job dead. */
void omr_job_start(struct omr_job *job);
/* Returns the descriptor to poll for the job's output, or -1. */
int omr_job_descriptor(const struct omr_job *job);
/* Reads the job's output once it is readable. Sends notices and state changes to the tunnel. */
void omr_job_read(struct omr_job *job, struct omr_mux *mux);
/* Sends the addresses of a job that is ready, or the stop reason of one that is dead. */
void omr_job_report(const struct omr_job *job, struct omr_mux *mux);
/* Returns a socket that is connecting to a server, or -1, as when the job is not ready. */
int omr_job_connect(const struct omr_job *job, uint64_t server);
/* Stops the job, and waits until nothing is left of it in Slurm's queue or on the nodes. */
void omr_job_stop(struct omr_job *job);

#endif
