/* Starting omp-remote-worker, with nothing of the broker's but what it is handed. */
#ifndef OMR_SERVER_BROKER_SPAWN_H
#define OMR_SERVER_BROKER_SPAWN_H

#include <stdint.h>
#include <sys/types.h>

#include "core/error.h"

struct omr_spawn {
	const char *mode, *backend;
	uint32_t number;
	int memory, inboxes; /* the pipe's and the session's, or -1 */
};

struct omr_process {
	pid_t pid; /* also its process group */
	int socket;
	int errors; /* a file in memory: what it wrote to descriptor 2 and did not pass on */
};

bool omr_spawn_worker(const struct omr_spawn *spawn, struct omr_process *process,
		      struct omr_error *err);

#endif
