/*
 * An shm is the shared memory between two local processes: the application side (the library or a
 * worker) and the network side, or relay (the link or the broker). It holds a channel for each
 * device, with a ring of bytes in each direction. While both sides are busy, neither makes a system
 * call.
 *
 * The application side sleeps on a futex. The relay sleeps in poll(), and is woken by a byte on a
 * socket. The closing of that socket tells each side that the other has gone.
 *
 * Each ring has one writer and one reader at a time. The other side may corrupt the shared state:
 * that garbles the bytes, but no access leaves the ring. Only opening and closing allocate; the
 * other functions are safe in a signal handler.
 */
#ifndef OMR_CORE_IPC_SHM_H
#define OMR_CORE_IPC_SHM_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "core/ipc/notices.h"
#include "core/util/clock.h"
#include "core/util/error.h"

enum {
	OMR_RING_SIZE = 4 << 20,
	/* The descriptors at which a child process inherits its shm. */
	OMR_SHM_SOCKET = 3,
	OMR_SHM_MEMORY = 4,
};

struct omr_ring_state {
	alignas(64) _Atomic uint64_t written;
	alignas(64) _Atomic uint64_t read;
	atomic_bool has_backlog; /* the relay has more bytes for this ring than fit */
};

struct omr_ring {
	struct omr_ring_state *state;
	uint8_t *bytes; /* mapped twice in a row, so that no run of bytes wraps */
};

/* What a worker has used so far, for the server's admin. A worker can falsify these numbers. */
struct omr_worker_stats {
	_Atomic uint64_t memory, launches, kernel_nanoseconds;
	_Atomic uint64_t refusals; /* requests refused for exceeding a limit */
};

/* The link's measurements for one channel, which the library reads. */
struct omr_link_stats {
	_Atomic uint64_t sent, received; /* bytes of packets, in a server's first channel only */
	_Atomic uint64_t round_trip;	 /* the shortest so far, or 0 */
	_Atomic uint64_t acknowledged; /* bytes of this channel that the server has acknowledged */
	_Atomic uint64_t kernel_time;  /* total nanoseconds; never behind the device's replies */
};

/* The kernel that a worker's device is running. Kept only if the server has a kernel timeout. */
struct omr_running_kernel {
	_Atomic uint64_t kernel_serial; /* a new number for each kernel, or 0 */
	char activity[2048];
};

/* Which other worker has this worker's GPU. The broker keeps it current until `opened` is set. */
struct omr_sharing {
	atomic_bool opened;	    /* set by the worker once it has opened the GPU */
	atomic_bool being_released; /* the worker of an ended session still has the GPU */
	char holder[256];	    /* the session that has the GPU exclusively, or empty */
};

struct omr_channel_state {
	struct omr_ring_state to_relay, to_app;
	/* The id of the last request that the worker has finished. Never ahead of its replies. */
	alignas(64) _Atomic uint64_t finished;
	/* Set by the relay: nothing will follow what is in the ring. */
	atomic_bool closed;
	/* Set by the relay while it pays to hash the blocks that the application side sends. */
	alignas(64) atomic_bool hash_blocks;
	/* Set by the link while it pays to hash the host bytes that a download would replace. */
	atomic_bool hash_downloads;
	union {
		char close_reason[2048]; /* why the link closed the channel */
		char activity[2048];	 /* what the worker is doing */
	};
	struct omr_worker_stats worker_stats;
	struct omr_running_kernel running_kernel;
	struct omr_sharing sharing;
	alignas(64) struct omr_link_stats link_stats;
	struct omr_notices notices; /* from the link, in the first channel only */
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

/* Returns how many contiguous bytes can be read, and their start unless `bytes` is NULL. */
size_t omr_ring_readable(const struct omr_ring *ring, const uint8_t **bytes);
/* Returns how many contiguous bytes can be written, and their start unless `bytes` is NULL. */
size_t omr_ring_writable(const struct omr_ring *ring, uint8_t **bytes);
void omr_ring_consume(struct omr_ring *ring, size_t size);
void omr_ring_publish(struct omr_ring *ring, size_t size);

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
 *
 * Each turn of its loop begins awake, and ends in one of the other two states.
 */

/* Call before looking for work. Returns true if a flush was requested since the last call. */
bool omr_shm_relay_set_awake(struct omr_shm *shm);
/* Announces batching. Returns false if a flush is pending, and the relay then must not sleep. */
bool omr_shm_relay_set_batching(struct omr_shm *shm);
/* Announces a sleep. The relay must then look for work once more, and sleep only if it has none. */
void omr_shm_relay_set_asleep(struct omr_shm *shm);
/* Discards the wake-up bytes on the socket. Returns false if the application side has gone. */
bool omr_shm_relay_drain(struct omr_shm *shm);

#endif
