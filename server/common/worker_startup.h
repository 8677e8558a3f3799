/*
 * What a new worker and its warden in the broker say to each other, one message to a packet.
 *
 * The worker reads its orders, raises its sandbox and answers with its terms. It has taken nothing
 * from the client by then, so those can be trusted. Any later packet is the path of a file that
 * its driver was refused, and is only the worker's word.
 */
#ifndef OMR_SERVER_COMMON_WORKER_STARTUP_H
#define OMR_SERVER_COMMON_WORKER_STARTUP_H

#include "core/os/path.h"
#include "server/common/peer_copy_shm.h"
#include "server/common/policy.h"
#include "server/common/scratch_dir.h"

enum {
	OMR_MONITOR_SOCKET = OMR_PEER_COPY_FD + 1 /* where a worker finds it */
};

struct omr_worker_config {
	struct omr_policy policy;
	struct omr_path archive; /* of its workspace, if the back end needs one; or empty */
	char device_id[64];	 /* Device.id of the device that it is to open */
};

/* A driver's worker sends seccomp's listener along with these, if it can. */
struct omr_sandbox_status {
	unsigned needs; /* enum omr_need */
	struct omr_scratch_dir scratch_dir;
	char missing[512]; /* what the sandbox lacks, or empty */
};

#endif
