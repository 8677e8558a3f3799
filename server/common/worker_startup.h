/*
 * Defines the messages between a new worker and its monitor in the broker, one in each packet.
 *
 * The worker reads its omr_worker_config, enters its sandbox and sends its omr_sandbox_status. It
 * has read nothing from the client by then, so the status can be trusted. Any later packet names a
 * file that the sandbox denied to the driver, and is untrusted.
 */
#ifndef OMR_SERVER_COMMON_WORKER_STARTUP_H
#define OMR_SERVER_COMMON_WORKER_STARTUP_H

#include "core/os/path.h"
#include "server/common/peer_copy_shm.h"
#include "server/common/policy.h"
#include "server/common/scratch_dir.h"

enum {
	OMR_MONITOR_SOCKET = OMR_PEER_COPY_FD + 1 /* the socket's descriptor in a worker */
};

struct omr_worker_config {
	struct omr_policy policy;
	struct omr_path archive; /* fills the scratch directory, if there is one; may be empty */
	char device_id[64];	 /* Device.id of the device to open */
};

/* Describes a worker's sandbox. A worker with a driver attaches its seccomp listener, if any. */
struct omr_sandbox_status {
	unsigned needs; /* enum omr_need */
	struct omr_scratch_dir scratch_dir;
	char missing[512]; /* what the sandbox lacks, or empty */
};

#endif
