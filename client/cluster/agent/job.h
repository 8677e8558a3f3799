/*
 * The job: scripts/node.sh, run on this machine or by srun on each node, and what its output tells
 * of the servers. They stop when their standard input ends, so they cannot outlive the keeper.
 */
#ifndef OMR_CLIENT_CLUSTER_AGENT_JOB_H
#define OMR_CLIENT_CLUSTER_AGENT_JOB_H

#include <sys/socket.h>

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
	char node[128], address[384];
	struct sockaddr_storage route;
	socklen_t route_size;
};

struct omr_job {
	const struct omr_cluster_options *options;
	const char *name, *key;
	enum omr_job_state state;
	struct omr_error stop_reason;

	struct omr_child child;
	struct omr_buffer output;
	char id[32]; /* Slurm's */
	struct omr_job_server servers[OMR_MAX_DEVICES];
	size_t server_count, ready_count;
	char log[OMR_JOB_LOG_LINES][512];
	size_t logged;
};

/* Set the first three fields beforehand. Whatever goes wrong from here on makes it dead. */
void omr_job_start(struct omr_job *job);
/* To poll, or -1. */
int omr_job_descriptor(const struct omr_job *job);
/* When that stirs. What the user should hear at once goes down the trunk. */
void omr_job_read(struct omr_job *job, struct omr_mux *mux);
/* Sends the addresses of a job that is ready, or the obituary of one that is dead. */
void omr_job_report(const struct omr_job *job, struct omr_mux *mux);
/* Gives a socket that is connecting to a server of a job that is ready, or -1. */
int omr_job_connect(const struct omr_job *job, uint64_t server);
/* Returns once nothing is left of it, in the queue or on the nodes. */
void omr_job_stop(struct omr_job *job);

#endif
