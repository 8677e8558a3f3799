/*
 * An shm is the shared memory between two local processes: the application side (the library or a
 * worker) and the network side, or relay (the link or the broker). It holds a channel for each
 * device, with a ring of bytes in each direction. While both sides are busy, neither makes a system
 * call.
 *
 * The application side sleeps on a futex. The relay sleeps in poll(), and is woken by a byte on a
 * socket. The closing of that socket tells each side that the other has gone.
 *
 * Only opening and closing allocate; the other functions are safe in a signal handler.
 */
#ifndef OMR_CORE_IPC_SHM_H
#define OMR_CORE_IPC_SHM_H

#include "core/ipc/channel_state.h"
#include "core/util/clock.h"
#include "core/util/error.h"

/* The descriptors at which a child process inherits its shm. */
enum {
	OMR_SHM_SOCKET = 3,
	OMR_SHM_MEMORY = 4,
};

/* One side's view of a channel: that side reads `in` and writes `out`. */
struct omr_channel {
	struct omr_shm *shm;
	struct omr_channel_state *state;
	struct omr_ring in, out;
};

struct omr_shm {
	struct omr_shm_state *state;
	struct omr_channel *channels;
	size_t count;
	int socket;
	uint64_t socket_inode; /* on the application side; 0 in the relay */
	uint64_t batch_time; /* in the relay: for how long it last let small frames gather, or 0 */
};

enum omr_shm_side {
	OMR_SHM_APP,
	OMR_SHM_RELAY
};

/* Returns a descriptor for new, empty shared memory, or -1 on failure. */
int omr_shm_create(struct omr_error *err);
/*
 * Maps the memory. The relay must call this first, because it sets the size. Takes ownership of
 * `socket` on success, and never of `memory`.
 */
bool omr_shm_open(struct omr_shm *shm, enum omr_shm_side side, int memory, int socket,
		  size_t channels, struct omr_error *err);
void omr_shm_close(struct omr_shm *shm);
/* Returns false if the program has closed the socket, whose number it may then have reused. */
bool omr_shm_has_socket(const struct omr_shm *shm);

/* Returns the wake-up count. Read it before checking a condition, and pass it as `seen`. */
uint32_t omr_shm_events(const struct omr_shm *shm);
/* Sleeps unless omr_shm_events() has moved on from `seen`. Returns false on a timeout or signal. */
bool omr_shm_sleep(struct omr_shm *shm, uint32_t seen, uint64_t nanoseconds);
/* Wakes every thread in omr_shm_sleep(). Either side may call this. */
void omr_shm_wake_app(struct omr_shm *shm);
/* Tells the relay that there is work. Without `flush`, a relay that is batching sleeps on. */
void omr_shm_wake_relay(struct omr_shm *shm, bool flush);
bool omr_shm_relay_is_gone(const struct omr_shm *shm);

/*
 * The relay announces its state, so that omr_shm_wake_relay() makes a system call only if needed:
 *
 *    State     The relay                                   Woken by
 *    awake     looks for work                              -
 *    batching  sleeps briefly, to let small frames gather  a flush, or its timeout
 *    asleep    sleeps until there is work                  any omr_shm_wake_relay()
 *    spinning  watches its state for a while, then sleeps  the same, with no system call
 *
 * Each turn of its loop begins awake, and ends batching or asleep.
 */

/* Marks the relay awake, before it looks for work. Returns and clears the request for a flush. */
bool omr_shm_relay_set_awake(struct omr_shm *shm);
/* Marks the relay as pausing to gather frames. Returns false if a pending flush forbids that. */
bool omr_shm_relay_set_batching(struct omr_shm *shm);
/* Marks the relay asleep. It must then look for work once more, and sleep only if it has none. */
void omr_shm_relay_set_asleep(struct omr_shm *shm);
/* Turns asleep into spinning, and back. The relay must check omr_shm_relay_is_woken() after both.
 */
void omr_shm_relay_begin_spinning(struct omr_shm *shm);
void omr_shm_relay_end_spinning(struct omr_shm *shm);
bool omr_shm_relay_is_woken(const struct omr_shm *shm);
/* Discards the wake-up bytes on the socket. Returns false if the application side has gone. */
bool omr_shm_relay_drain(struct omr_shm *shm);

#endif
