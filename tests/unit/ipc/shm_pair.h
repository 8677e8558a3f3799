/* Both sides of an shm with one channel, in one process. */
#ifndef OMR_TESTS_UNIT_IPC_SHM_PAIR_H
#define OMR_TESTS_UNIT_IPC_SHM_PAIR_H

#include <sys/socket.h>
#include <unistd.h>

#include "core/ipc/shm.h"
#include "tests/unit/unit.h"

struct shm_pair {
	struct omr_shm app, relay;
};

static inline void shm_pair_open(struct shm_pair *pair)
{
	int memory = omr_shm_create(NULL), sockets[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
	assert_true(omr_shm_open(&pair->relay, OMR_SHM_RELAY, memory, sockets[0], 1, NULL));
	assert_true(omr_shm_open(&pair->app, OMR_SHM_APP, memory, sockets[1], 1, NULL));
	close(memory);
}

static inline void shm_pair_close(struct shm_pair *pair)
{
	omr_shm_close(&pair->app);
	omr_shm_close(&pair->relay);
}

#endif
