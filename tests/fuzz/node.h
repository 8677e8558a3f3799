/* A real broker, but for its loop, with a cache in memory and workers that are only their pipes. */
#ifndef OMR_TESTS_FUZZ_NODE_H
#define OMR_TESTS_FUZZ_NODE_H

#include "core/ipc/shm.h"

enum {
	FUZZ_DEVICES = 2,
	FUZZ_WORKERS = 4,
};

/* `channels` has one for each worker. */
void fuzz_node_start(void *socket, struct omr_channel *channels);
void fuzz_node_stop(void);

/* One pass of the broker's loop, with at most one packet. */
void fuzz_node_turn(void);
/* The cache answers all that it has been asked. With `forgets`, each answer is a miss. */
void fuzz_node_answer(bool forgets);

/* That of the first session's worker for a device, as the broker sees it; or NULL. */
struct omr_channel *fuzz_node_channel(size_t device);
void fuzz_node_lose_worker(size_t device);

#endif
