/*
 * The login agent's part in --on-node: makes the run's directory, and starts the runner on the
 * job's first node. The servers admit only a key that is made for the run and kept in that
 * directory, so the user's own never leaves the laptop.
 */
#ifndef OMR_CLIENT_CLUSTER_AGENT_ON_NODE_H
#define OMR_CLIENT_CLUSTER_AGENT_ON_NODE_H

#include "client/cluster/agent/job.h"
#include "client/cluster/resumable.h"
#include "core/config/keys.h"
#include "core/os/path.h"

struct omr_on_node_run {
	struct omr_path directory;
	struct omr_key_text key;
	struct omr_resumable to_runner;
};

/* Makes the directory and the key, and gives the key to a job that has not started. */
bool omr_on_node_prepare(struct omr_on_node_run *run, struct omr_job *job, struct omr_error *err);
/* Starts the runner if the job has just become ready. If that fails, the tunnel sees it end. */
void omr_on_node_start(struct omr_on_node_run *run, const struct omr_job *job);
/* Has the runner end the program, waits for that, and deletes the key. */
void omr_on_node_stop(struct omr_on_node_run *run);

#endif
