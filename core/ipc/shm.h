/*
 * The local shm between an *end* (the library, or a worker) and its *relay*
 * (the link, or the broker): for each device, a ring of bytes each way in shared
 * memory. A busy shm makes no system calls.
 *
 * Ends sleep on a futex. Relays sleep in poll(), so an end wakes its relay with a
 * byte on a socket, whose closing also tells each side that the other has gone.
 *
 * Each ring has one writer and one reader at a time. The other side may scribble
 * on the shared state: that garbles the stream, but no access leaves the ring.
 * Only setting up and closing allocate; the rest is safe in a signal handler.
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
	/* Where a process that is started with a shm finds it. */
	OMR_SHM_SOCKET = 3,
	OMR_SHM_MEMORY = 4,
};

struct omr_ring_state {
	alignas(64) _Atomic uint64_t written;
	alignas(64) _Atomic uint64_t read;
	atomic_bool has_backlog; /* the relay has more for this ring than fits */
};

struct omr_ring {
	struct omr_ring_state *state;
	uint8_t *bytes; /* mapped twice in a row, so that no run of bytes wraps */
};

/* What a worker has used so far, for its server's admin. It is only the worker's word. */
struct omr_worker_stats {
	_Atomic uint64_t memory, launches, kernel_nanoseconds;
	_Atomic uint64_t refusals; /* for exceeding a limit */
};

/* What a link knows of a device's connection. */
struct omr_link_stats {
	_Atomic uint64_t sent, received; /* bytes of packets, in a server's first channel only */
	_Atomic uint64_t round_trip;	 /* the quickest so far, or 0 */
	_Atomic uint64_t acknowledged;	 /* of the bytes that the end has written to this channel */
	_Atomic uint64_t kernel_time;	 /* never behind what the device has answered */
};

/* What a worker's device is running, if its server times kernels. */
struct omr_running_kernel {
	_Atomic uint64_t kernel_serial; /* a new number for each kernel, or 0 */
	char activity[2048];
};

/* Who else on a server has a worker's GPU. The broker keeps it current until `opened` is set. */
struct omr_sharing {
	atomic_bool opened;	    /* from the worker */
	atomic_bool being_released; /* the worker of an ended session still has it */
	char holder[256];	    /* the session that has it exclusively, or empty */
};

struct omr_channel_state {
	struct omr_ring_state to_relay, to_app;
	/* The last request that the worker has finished. Never ahead of its answers. */
	alignas(64) _Atomic uint64_t finished;
	/* Set by the relay: nothing will follow what is in the ring. */
	atomic_bool closed;
	/* From a link: it pays to hash what a download would replace. */
	atomic_bool hash_downloads;
	union {
		char close_reason[2048]; /* why the link closed the channel */
		char activity[2048];	 /* what the worker is doing */
	};
	struct omr_worker_stats worker_stats;
	struct omr_running_kernel running_kernel;
	struct omr_sharing sharing;
	alignas(64) struct omr_link_stats link_stats;
	struct omr_notices notices; /* from a link, in its first channel only */
};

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
	uint64_t socket_inode; /* of an end, or 0 */
};

enum omr_shm_side {
	OMR_SHM_APP,
	OMR_SHM_RELAY
};

/* Shared memory for a shm, still without a size. Gives -1 on failure. */
int omr_shm_create(struct omr_error *err);
/* The relay goes first, and sizes the memory. Takes over `socket` on success, never `memory`. */
bool omr_shm_open(struct omr_shm *shm, enum omr_shm_side side, int memory, int socket,
		  size_t channels, struct omr_error *err);
void omr_shm_close(struct omr_shm *shm);
/* False once a program has closed the socket, whose number may now be one of its own files. */
bool omr_shm_has_socket(const struct omr_shm *shm);

/* Each gives the size of one contiguous run, and its start if `bytes` is not NULL. */
size_t omr_ring_readable(const struct omr_ring *ring, const uint8_t **bytes);
size_t omr_ring_writable(const struct omr_ring *ring, uint8_t **bytes);
void omr_ring_consume(struct omr_ring *ring, size_t size);
void omr_ring_publish(struct omr_ring *ring, size_t size);

/* An end reads the event count, checks its condition, then sleeps unless the count has moved. */
uint32_t omr_shm_events(const struct omr_shm *shm);
/* Returns false if the time ran out. */
bool omr_shm_sleep(struct omr_shm *shm, uint32_t seen, uint64_t nanoseconds);
/* From either side. */
void omr_shm_wake_app(struct omr_shm *shm);
/* Tells the relay that there is work. Without `hurry`, a busy relay may first let more gather. */
void omr_shm_wake_relay(struct omr_shm *shm, bool flush);
bool omr_shm_relay_is_gone(const struct omr_shm *shm);

/* The relay calls this before it looks for work. Returns whether the end has asked for haste. */
bool omr_shm_relay_set_awake(struct omr_shm *shm);
/* It then announces a doze, which it may take only if this returns true, or else a sleep, */
bool omr_shm_relay_set_batching(struct omr_shm *shm);
/* which it may take only if it finds no work afterwards. */
void omr_shm_relay_set_asleep(struct omr_shm *shm);
/* For when the socket is readable. Returns false if the end has gone. */
bool omr_shm_relay_drain(struct omr_shm *shm);

#endif
